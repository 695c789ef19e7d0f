#pragma once

#include <functional>
#include <span>

#include "config/job.hpp"
#include "io/readers/unpacking.hpp"
#include "train/stream.hpp"

// A stored model on new rows: those of files, of tables in memory, or of a stream.
namespace nnrun {

/// Of a job's keys, a prediction has a use only for the backend and for how the table is written,
/// and one that `scores` also for how that is done. It refuses the others.
Job serving_settings(std::vector<Override> keys, bool scores);

/// For a caller that asks for probabilities.
void require_classes(const Model& model);

/// The device that `backend` names, once it has passed the start-up check for the model.
Device open_device_for(const Model& model, const BackendSettings& backend, bool downcasts,
                       Observer& observer);

/// A source for each file that these paths or globs name. One in braces is a source as a job has
/// it.
std::vector<Source> query_sources(std::span<const std::string> paths, const Renames& columns);

/// What `predict` reads a file or a table in memory with. Both arguments outlive it.
QueryLoader query_loader(const Source& source, const TableSettings& table);

/// `predict` for one source after another. Each starts its own sequences. If there are several, a
/// column that names the file joins those to print.
void predict_sources(const Model& model, std::span<const Source> sources,
                     const TableSettings& table, const PredictOptions& options,
                     const Device& device, Observer& observer,
                     const std::function<void(Prediction)>& visit);

/// Gives the stream all rows of a source, such as its history.
void add_rows(Stream& stream, const Source& source, const TableSettings& table, Observer& observer);

/// Gives the stream the rows of a text table as they arrive. `input` waits only until it has some
/// bytes, and gives none at the end. Before each wait, `visit` has seen all that can be predicted.
void serve(Stream& stream, const std::string& name, const ByteSource& input, const Renames& columns,
           const TableSettings& table, Observer& observer,
           const std::function<void(Prediction)>& visit);

}  // namespace nnrun
