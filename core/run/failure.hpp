#pragma once

#include <exception>
#include <filesystem>

#include "base/error.hpp"

namespace nnrun {

/// What a front end tells the user of an exception.
inline Error as_error(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const Error& error) {
    return error;
  } catch (const std::filesystem::filesystem_error& error) {
    return SystemError("{}", error.what());
  } catch (const std::bad_alloc&) {
    return SystemError("out of memory");
  } catch (const std::exception& error) {
    return SystemError("internal error: {}", error.what());
  }
}

}  // namespace nnrun
