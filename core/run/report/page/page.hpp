#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "nn/loss.hpp"
#include "nn/network.hpp"
#include "run/evaluation.hpp"
#include "run/report/findings.hpp"
#include "run/report/summary.hpp"
#include "train/member_state.hpp"

// report.html: one page without scripts or links, which is also well-formed XML.
namespace nnrun::page {

/// The members that have one network and the same targets. Of a search, its leading candidate's.
struct Group {
  const Schema& schema;
  const Network& network;
  std::span<const MemberState> members;
  int64_t in_model;  ///< How many of them the model has, or could have so far
  const Loss* loss;
  const Loss* validation_loss;  ///< Null where it is `loss`
};

/// What is known of a run before it has a model.
struct Subject {
  std::vector<Group> groups;          ///< One, or one for each target
  std::string_view combine = "mean";  ///< What the model takes of several members
  std::span<const Fact> facts;
  std::span<const DataFile> files;
  std::vector<std::string> warnings;
};

std::string of_finished(const Subject& subject, const Summary& summary, const Findings& findings);
/// Of a stored model on other rows, which the `facts` name.
std::string of_assessed(const Model& model, const Assessment& assessment,
                        std::span<const Fact> facts);
/// Of a run that was stopped or has diverged, as `cause` tells.
std::string of_unfinished(const Subject& subject, std::string_view cause);

}  // namespace nnrun::page
