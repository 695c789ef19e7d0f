#pragma once

/// The ends of the help texts, which are part of the man page too. The tests run the examples.
namespace nnrun::help {

inline constexpr const char* overview = R"(Examples:
  nnrun job.toml                  # "train" is the default command
  nnrun table.csv --targets y     # train on a table, with defaults
  nnrun predict runs/001 new.csv > answers.csv
  nnrun evaluate runs/001 july.csv
  nnrun export runs/001 net.c
  nnrun compare job.toml --backends=reference,cpu
  nnrun resume --help             # a command's options and examples

Exit status:
  0      done
  1      compare, verify or bench found a difference
  2      bad usage, job or data
  3      a backend, device or disk failed
  4      training diverged
  128+n  stopped by signal n, after a checkpoint

Environment:
  NNRUN_PLUGIN_PATH  more plugin folders, separated by colons
  NNRUN_CACHE_DIR    in place of ~/.cache/nnrun; empty for no cache

See also:
nnconform(1), and share/doc/nnrun/README.md in the installation.)";

inline constexpr const char* train = R"(Examples:
  nnrun table.csv --targets y --inputs a,b
  nnrun job.toml --out=runs/wider --set model.hidden=64,64
  nnrun job.toml --backend=cuda --devices=0,1 --json > summary.json)";

inline constexpr const char* check = R"(Examples:
  nnrun check job.toml
  nnrun check table.csv --targets y --set model.delays=0:3)";

inline constexpr const char* resume = R"(Examples:
  nnrun resume runs/001                         # after an interruption
  nnrun resume runs/001 --set train.epochs=200  # 200 in all)";

inline constexpr const char* predict = R"(Examples:
  nnrun predict runs/001 new.csv > answers.csv
  nnrun predict runs/001 new.csv --interval 0.9
  nnrun predict model.safetensors meter.csv --column mains=Aggregate
  nnrun predict runs/001 new.csv july.csv --keep a,y --jacobian
  cat new.csv | nnrun predict runs/001 -        # each row as it arrives)";

inline constexpr const char* forecast = R"(Examples:
  nnrun table.csv --targets y --task forecast --horizon 3 --out=ahead
  nnrun forecast ahead table.csv --interval 0.9)";

inline constexpr const char* evaluate = R"(Examples:
  nnrun evaluate runs/001 july.csv --report july.html
  nnrun evaluate runs/001 july.csv --set data.on_above.y=0.5 --json)";

inline constexpr const char* runs = R"(Examples:
  nnrun runs                                    # all under runs/
  nnrun runs runs/001 states --json)";

inline constexpr const char* export_model = R"(Examples:
  nnrun export runs/001 net.c                   # and net.h
  nnrun export runs/001 net.c --precision=f32
  nnrun export runs/001 net.m                   # for MATLAB and Octave
  nnrun export runs/001 net.onnx)";

inline constexpr const char* import_network = R"(Examples:
  nnrun import net.mat net.safetensors
  nnrun import net.mat:net net.safetensors --json)";

inline constexpr const char* compare = R"(Examples:
  nnrun compare job.toml --backends=reference,cpu --set train.epochs=2
  nnrun compare job.toml --backends=cpu,cuda,opencl:1)";

inline constexpr const char* verify = R"(Examples:
  nnrun verify runs/001
  nnrun verify runs/001 --backend=cpu --set data.train=moved/june.csv)";

inline constexpr const char* bench = R"(Examples:
  nnrun bench --workload=small --backend=cpu
  nnrun bench job.toml --backend=cuda --json)";

inline constexpr const char* backends = R"(Examples:
  nnrun backends
  NNRUN_PLUGIN_PATH=build nnrun backends --json)";

}  // namespace nnrun::help
