// nnrun._core: the C library's functions for the package around it, which is all that users see.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "data.hpp"
#include "listener.hpp"
#include "table.hpp"

namespace nnrun::python {
namespace {

using Settings = std::vector<std::pair<std::string, std::string>>;
using Path = std::optional<nb::bytes>;
using Step = nb::ndarray<const double, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

/// Freeing waits for the model's other calls, which may be waiting for the GIL.
template <typename T, void (*free_it)(T*)>
struct Handle {
  Handle() = default;
  Handle(Handle&& other) noexcept : own(std::exchange(other.own, nullptr)) {}
  ~Handle() {
    if (own != nullptr) Listener().unlocked([&] { free_it(own); });
  }

  T* own = nullptr;
};

using Model = Handle<nnrun_model, nnrun_free_model>;
using State = Handle<nnrun_state, nnrun_free_state>;

std::vector<nnrun_setting> views_of(const Settings& settings) {
  std::vector<nnrun_setting> views;
  views.reserve(settings.size());
  for (const auto& [key, value] : settings) views.push_back({c_text(key), c_text(value)});
  return views;
}

const char* c_path(const Path& path) {
  if (!path) return nullptr;
  c_text({path->c_str(), path->size()});
  return path->c_str();
}

nb::object str_or_none(const char* text) { return text != nullptr ? str_of(text) : nb::none(); }

const nnrun_info& info_of(const Model& model) { return *nnrun_inspect(model.own); }

template <auto run>
Model train(const Path& file, const Settings& settings, const std::vector<const Data*>& data,
            const Path& folder, bool overwrite, nb::handle audience) {
  const std::vector<nnrun_setting> keys = views_of(settings);
  std::vector<nnrun_data> tables;
  tables.reserve(data.size());
  for (const Data* table : data) tables.push_back(table->view());
  const nnrun_job job{c_path(file),  keys.data(),    keys.size(), tables.data(),
                      tables.size(), c_path(folder), overwrite};
  Model model;
  Listener(audience).call([&](auto* listener) { return run(&job, listener, &model.own); });
  return model;
}

Model load(const nb::bytes& path) {
  const char* file = c_path(path);
  Model model;
  Listener().call([&](auto*) { return nnrun_load(file, &model.own); });
  return model;
}

Model load_bytes(const nb::bytes& bytes, const std::optional<std::string>& summary) {
  const std::string_view all(bytes.c_str(), bytes.size());
  Model model;
  Listener().call([&](auto*) {
    return nnrun_load_bytes(all.data(), all.size(), summary ? summary->c_str() : nullptr,
                            &model.own);
  });
  return model;
}

void save(const Model& model, const nb::bytes& path) {
  const char* file = c_path(path);
  Listener().call([&](auto*) { return nnrun_save(model.own, file); });
}

void export_to(const Model& model, const nb::bytes& path, uint32_t flags, double interval,
               nb::handle audience) {
  const char* file = c_path(path);
  const nnrun_options options{flags, interval};
  Listener(audience).call(
      [&](auto* listener) { return nnrun_export(model.own, file, &options, listener); });
}

void configure(const Model& model, const Settings& settings) {
  const std::vector<nnrun_setting> keys = views_of(settings);
  Listener().call([&](auto*) { return nnrun_configure(model.own, keys.data(), keys.size()); });
}

nb::dict weights(const Model& model) {
  const nnrun_tensor* tensors = nullptr;
  size_t count = 0;
  Listener().call([&](auto*) { return nnrun_weights(model.own, &tensors, &count); });
  nb::dict all;
  for (const auto& [name, values] : std::span(tensors, count)) all[name] = copy_of(values);
  return all;
}

/// Gives `work` the listener and the place for its table.
Table table_from(nb::handle audience, const auto& work) {
  Table table;
  Listener(audience).call([&](auto* listener) { return work(listener, table.place()); });
  return table;
}

template <auto answer>
Table ask(const Model& model, nb::handle rows, uint32_t flags, double interval,
          nb::handle audience) {
  const nnrun_options options{flags, interval};
  return with_rows(rows, [&](const nnrun_data& data) {
    return table_from(audience, [&](auto* listener, auto** table) {
      return answer(model.own, &data, &options, listener, table);
    });
  });
}

nb::object evaluate(const Model& model, nb::handle rows, uint32_t flags, nb::handle audience) {
  const nnrun_options options{flags};
  const char* scores = nullptr;
  with_rows(rows, [&](const nnrun_data& data) {
    Listener(audience).call([&](auto* listener) {
      return nnrun_evaluate(model.own, &data, &options, listener, &scores);
    });
  });
  return str_of(scores);
}

State start(const Model& model, uint32_t flags, double interval, nb::handle audience) {
  const nnrun_options options{flags, interval};
  State state;
  Listener(audience).call(
      [&](auto* listener) { return nnrun_start(model.own, &options, listener, &state.own); });
  return state;
}

Table feed(const State& state, nb::handle rows, nb::handle audience) {
  return with_rows(rows, [&](const nnrun_data& data) {
    return table_from(audience, [&](auto* listener, auto** table) {
      return nnrun_feed(state.own, &data, listener, table);
    });
  });
}

Table step(const State& state, const Step& inputs, const std::optional<Step>& measured,
           nb::handle audience) {
  return table_from(audience, [&](auto* listener, auto** table) {
    return nnrun_step(state.own, inputs.data(), inputs.size(),
                      measured ? measured->data() : nullptr, measured ? measured->size() : 0,
                      listener, table);
  });
}

Table flush(const State& state, nb::handle audience) {
  return table_from(audience, [&](auto* listener, auto** table) {
    return nnrun_flush(state.own, listener, table);
  });
}

void define_constants(nb::module_& module) {
  constexpr std::pair<const char*, int> constants[] = {{"PROBABILITIES", NNRUN_PROBABILITIES},
                                                       {"JACOBIAN", NNRUN_JACOBIAN},
                                                       {"ONE_STEP", NNRUN_ONE_STEP},
                                                       {"IN_F32", NNRUN_IN_F32},
                                                       {"DOUBLE", NNRUN_DOUBLE},
                                                       {"PREDICTION", NNRUN_ROLE_PREDICTION},
                                                       {"PROBABILITY", NNRUN_ROLE_PROBABILITY},
                                                       {"LOW", NNRUN_ROLE_LOW},
                                                       {"HIGH", NNRUN_ROLE_HIGH}};
  for (const auto& [name, value] : constants) module.attr(name) = value;
  module.attr("__version__") = nnrun_version();
}

void define_model(nb::module_& module) {
  nb::class_<Model>(module, "Model")
      .def("fingerprint", [](const Model& it) { return info_of(it).fingerprint; })
      .def("file", [](const Model& it) { return nb::bytes(info_of(it).bytes, info_of(it).size); })
      .def("summary", [](const Model& it) { return str_or_none(info_of(it).summary); })
      .def("report", [](const Model& it) { return str_or_none(info_of(it).report); })
      .def("inputs",
           [](const Model& it) { return list_of({info_of(it).inputs, info_of(it).input_count}); })
      .def("targets",
           [](const Model& it) { return list_of({info_of(it).targets, info_of(it).target_count}); })
      .def("delays",
           [](const Model& it) {
             return std::vector(info_of(it).delays, info_of(it).delays + info_of(it).delay_count);
           })
      .def("horizon", [](const Model& it) { return info_of(it).horizon; })
      .def("weights", weights)
      .def("save", save)
      .def("export", export_to)
      .def("configure", configure)
      .def("predict", ask<nnrun_predict>)
      .def("forecast", ask<nnrun_forecast>)
      .def("evaluate", evaluate)
      .def("start", start);
}

void define(nb::module_& module) {
  // A model that is still alive when Python ends is no fault of the user's.
  nb::set_leak_warnings(false);
  define_constants(module);
  nb::class_<Data>(module, "Data")
      .def(nb::init<std::string>())
      .def("set_file", &Data::set_file)
      .def("set_x", &Data::set_x)
      .def("set_y", &Data::set_y)
      .def("set_stream", &Data::set_stream)
      .def("add_column", &Data::add_column);
  nb::class_<Table>(module, "Table")
      .def("__len__", &Table::rows)
      .def("headings", &Table::headings)
      .def("select", &Table::select)
      .def("key_names", &Table::key_names)
      .def("key", &Table::key)
      .def("jacobian", &Table::jacobian);
  nb::class_<State>(module, "State").def("feed", feed).def("step", step).def("flush", flush);
  define_model(module);
  module.def("train", train<nnrun_train>);
  module.def("resume", train<nnrun_resume>);
  module.def("load", load);
  module.def("load_bytes", load_bytes);
  module.def("last_error", [] { return str_of(nnrun_last_error()); });
}

}  // namespace
}  // namespace nnrun::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro declares it so.
NB_MODULE(_core, module) { nnrun::python::define(module); }
