#include "config/data/images.hpp"

#include <fmt/format.h>

namespace nnrun {

std::optional<Dims> find_image(const Table& table, const Job& job) {
  const Origin& first = table.places.origin_of(0);
  const std::optional<Dims> image = first.image();
  const SettingBase& key = job.model.conv;
  if (image && job.convolves_steps() && job.data.train->front().layout == ArrayLayout::automatic) {
    key.refuse(fmt::format(
        "{} holds images, which take a kernel such as [3, 3]. To treat them as steps instead, "
        "give it layout = \"rows\"",
        first.file));
  }
  if (!job.takes_images()) return std::nullopt;
  for (const Sequence file : table.places.files()) {
    if (file.length == 0) continue;
    const Origin& origin = table.places.origin_of(file.first);
    const std::optional<Dims> own = origin.image();
    if (!own) {
      key.refuse(
          fmt::format("a kernel of [height, width] needs images, and {} is no array of "
                      "N x H x W or N x H x W x C",
                      origin.file));
    }
    if (own == image) continue;
    key.refuse(fmt::format("the images of {} are {}, and those of {} are {}", first.file,
                           image_text(*image), origin.file, image_text(*own)));
  }
  const NamedColumns& columns = table.inputs.columns();
  bool is_whole = std::ssize(columns) == image->size();
  for (size_t place = 0; is_whole && place < columns.size(); ++place) {
    is_whole = columns[place].position == place && !columns[place].is_text;
  }
  if (!is_whole) key.refuse("the inputs must be all of an image's pixels, as numbers and in order");
  return image;
}

}  // namespace nnrun
