//! Why a call failed: a code for the application, and a reason for the log.

use ash::vk;

pub type Result<T = (), E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, thiserror::Error)]
#[error("{reason} (VK_{code:?})")]
pub struct Error {
    pub code: vk::Result,
    reason: String,
}

impl Error {
    pub fn new(code: vk::Result, reason: impl ToString) -> Self {
        Self { code, reason: reason.to_string() }
    }

    pub fn reason(&self) -> &str {
        &self.reason
    }

    /// Adds the id that the pipeline has in every line of the log.
    pub fn in_pipeline(self, key: llpc::cache::Key) -> Self {
        Self { reason: format!("{}, in pipeline {key:.8}", self.reason), ..self }
    }

    /// The operating system refused memory or a thread.
    pub fn host(cause: impl ToString) -> Self {
        Self::new(vk::Result::ERROR_OUT_OF_HOST_MEMORY, cause)
    }

    pub fn panicked() -> Self {
        Self::new(vk::Result::ERROR_DEVICE_LOST, "a command panicked")
    }

    /// The application broke a rule of Vulkan, for which there is no code of its own.
    pub fn usage(reason: impl ToString) -> Self {
        Self::new(vk::Result::ERROR_UNKNOWN, reason)
    }
}

impl From<llpc::Error> for Error {
    fn from(error: llpc::Error) -> Self {
        match error {
            llpc::Error::System(_) => Self::host(error),
            _ => Self::new(vk::Result::ERROR_UNKNOWN, error),
        }
    }
}
