#pragma once

#include "baum/experiment/tables.hpp"

// Decoding whose results are words with their states, as a file format or a table has them.

namespace baum {

/// The symbols of some steps of a sequence, end to end. A missing one leaves a space.
std::string joined_text(const Dataset& data, std::size_t sequence, std::size_t first,
                        std::size_t length);

/// Throws InputError unless every text can be analysed. `where(index)` names one for the message.
void require_analysed(std::span<const Analysis> analyses,
                      const std::function<std::string(std::size_t)>& where);

/// What `baum decode` prints, for a `format` that is one of `path_formats` or a reader's name.
void write_decoded_file(const SavedModel& saved, const std::filesystem::path& file,
                        const std::string& format, bool with_labels, TableWriter& out);

}  // namespace baum
