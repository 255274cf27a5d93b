#pragma once

#include "experiment/ranking.hpp"

// report.html: one file, with no script and nothing to fetch.

namespace baum {

std::string run_page(const std::string& title, const Experiment& experiment,
                     const RunResult& result, const std::string& config, const Names& notices);

/// `account` says how many runs there were. It reads their histories from `folder`.
std::string sweep_page(const std::string& title, const std::string& account, const Ranking& ranking,
                       const std::filesystem::path& folder);

}  // namespace baum
