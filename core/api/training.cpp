#include <future>
#include <set>
#include <thread>

#include "api/call.hpp"
#include "api/data.hpp"
#include "api/model.hpp"
#include "io/model_file.hpp"
#include "run/progress_meter.hpp"
#include "run/run.hpp"

namespace nnrun::api {
namespace {

/// Keeps what a training says on its threads, for the caller's. So a slow listener slows no step.
class Mailbox : public Observer {
 public:
  void note(std::string_view lines) override {
    post([text = std::string(lines)](ListenerObserver& to) { to.note(text); });
  }
  void warn(std::string_view message) override {
    post([text = std::string(message)](ListenerObserver& to) { to.warn(text); });
  }
  void progress(const Progress& now) override {
    const auto line = now.training > 0 ? meter_.line(now, 0.1) : std::nullopt;
    if (!line) return;
    post([line = *line, now](ListenerObserver& to) {
      to.show({line.share, line.text.c_str(), now.epoch, now.epochs, now.train_loss,
               now.validation_loss.value_or(NAN)});
    });
  }

  void deliver(ListenerObserver& to) {
    std::unique_lock lock(mutex_);
    const std::vector<Letter> letters = std::exchange(letters_, {});
    lock.unlock();
    for (const Letter& letter : letters) letter(to);
  }

 private:
  using Letter = std::function<void(ListenerObserver&)>;

  void post(Letter letter) {
    const std::lock_guard lock(mutex_);
    letters_.push_back(std::move(letter));
  }

  ProgressMeter meter_;
  std::mutex mutex_;
  std::vector<Letter> letters_;
};

using Training = std::function<std::optional<FinishedRun>(const Frontend&)>;

/// Trains on a thread of its own, while this one serves the listener.
nnrun_model* attend(const Training& training, const nnrun_listener* listener) {
  ListenerObserver observer(listener);
  Mailbox mailbox;
  std::packaged_task<FinishedRun(std::stop_token)> task(
      [&](std::stop_token stop) { return training({mailbox, std::move(stop)}).value(); });
  std::future<FinishedRun> result = task.get_future();
  std::jthread worker(std::move(task));
  for (bool has_ended = false; !has_ended; mailbox.deliver(observer)) {
    if (!worker.get_stop_token().stop_requested() && observer.should_stop()) worker.request_stop();
    has_ended = result.wait_for(std::chrono::milliseconds(50)) == std::future_status::ready;
  }
  FinishedRun run = result.get();
  return new nnrun_model{std::make_shared<LoadedModel>(
      encode_model(run.model), "the model", summary_json(run.summary), std::move(run.report))};
}

/// The settings, and a loan of each table.
std::vector<Override> keys_and_loans(const nnrun_job& job) {
  std::vector<Override> overrides = overrides_of(job.settings, job.setting_count, "the job");
  std::set<std::string> names;
  for (const nnrun_data& data : listed(job.data, job.data_count, "the job's data")) {
    MemoryTable table = table_of(data);
    if (data.name == nullptr || table.name.empty() || table.name.find('/') != table.name.npos ||
        !names.insert(table.name).second)
      throw InputError("each of a job's data needs a name of its own, without a /");
    table.file = {.path = table.name, .sha256 = digest_of(table)};
    overrides.push_back({.memory = std::make_shared<MemoryTable>(std::move(table))});
  }
  return overrides;
}

}  // namespace
}  // namespace nnrun::api

using namespace nnrun;
using namespace nnrun::api;

nnrun_code nnrun_train(const nnrun_job* job, const nnrun_listener* listener, nnrun_model** model) {
  return giving(model, [&] {
    const std::vector<Override> keys = keys_and_loans(*required(job, "job"));
    const Job whole = job->file != nullptr ? load_job(job->file, keys) : make_job(keys);
    std::optional<Destination> destination;
    if (job->folder != nullptr) destination = {job->folder, job->overwrite != 0};
    return attend([&](const Frontend& frontend) { return train(whole, destination, frontend); },
                  listener);
  });
}

nnrun_code nnrun_resume(const nnrun_job* job, const nnrun_listener* listener, nnrun_model** model) {
  return giving(model, [&] {
    const char* folder = required(required(job, "job")->folder, "the job's folder");
    if (job->file != nullptr)
      throw InputError("{}: a run goes on with the job file in its own folder", job->file);
    const std::vector<Override> keys = keys_and_loans(*job);
    return attend([&](const Frontend& frontend) { return resume(folder, keys, frontend); },
                  listener);
  });
}
