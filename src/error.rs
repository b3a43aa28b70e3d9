//! The one error type of the compiler.

/// The result of a compiler call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a pipeline did not compile. Each variant says whose fault it is.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The module breaks a rule of SPIR-V or Vulkan.
    #[error("invalid SPIR-V at word {word}: {reason}")]
    Invalid {
        /// The offset of the offending instruction, in words.
        word: usize,
        /// The rule that it breaks.
        reason: String,
    },
    /// The entry point, specialization, layout or options do not fit the module.
    #[error("invalid pipeline: {0}")]
    Pipeline(String),
    /// The module is valid, but uses something that the compiler or the target lacks.
    #[error("{feature} is not supported")]
    Unsupported {
        /// What is missing, and on which target if not on all.
        feature: String,
    },
    /// The module is past a documented limit.
    #[error("{what} exceeds the limit of {limit}")]
    Limit {
        /// What is too large.
        what: String,
        /// The largest value allowed.
        limit: u64,
    },
    /// The operating system or a Vulkan device refused a request.
    #[error("{0}")]
    System(String),
    /// The caller's [`Canceller`](crate::Canceller) has cancelled.
    #[error("the compilation was cancelled")]
    Cancelled,
    /// The caller's [time limit](crate::Stop::after) has passed.
    #[error("the compilation did not end within its time limit")]
    TimedOut,
    /// The compiler went wrong.
    #[error("compiler bug in `{pass}`: {report}")]
    Internal {
        /// The step that noticed.
        pass: &'static str,
        /// What it found.
        report: String,
    },
}

/// An [`Error::Invalid`] with a formatted reason. The reader adds the place.
macro_rules! invalid {
    ($($reason:tt)*) => {
        $crate::Error::Invalid { word: 0, reason: format!($($reason)*) }
    };
}

/// Returns an [`Error::Invalid`] unless a condition holds.
macro_rules! ensure {
    ($condition:expr, $($reason:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::invalid!($($reason)*));
        }
    };
}

pub(crate) use {ensure, invalid};

/// Stands before `file:line` in the parentheses that end a message of the reader.
pub(crate) const SOURCE_MARK: &str = " at ";

/// Stand around the name of a stage at the start of a message.
const STAGE_MARKS: [&str; 2] = ["in the ", " shader, "];

impl Error {
    /// Which shader of a graphics pipeline is at fault, as `vertex` or `fragment`, if one alone is.
    pub fn stage_name(&self) -> Option<&str> {
        let (Self::Invalid { reason: text, .. } | Self::Unsupported { feature: text }) = self
        else {
            return None;
        };
        Some(text.strip_prefix(STAGE_MARKS[0])?.split_once(STAGE_MARKS[1])?.0)
    }

    pub(crate) fn in_stage(mut self, stage: impl std::fmt::Display) -> Self {
        if let Self::Invalid { reason: text, .. } | Self::Unsupported { feature: text } = &mut self
        {
            *text = format!("{}{stage}{}{text}", STAGE_MARKS[0], STAGE_MARKS[1]);
        }
        self
    }

    /// The source file and line of the offending instruction, if the module gives them.
    pub fn source_line(&self) -> Option<(&str, u32)> {
        let (Self::Invalid { reason: text, .. } | Self::Unsupported { feature: text }) = self
        else {
            return None;
        };
        let (_, place) = text.strip_suffix(')')?.rsplit_once(" (Op")?;
        let (file, line) = place.split_once(SOURCE_MARK)?.1.rsplit_once(':')?;
        Some((file, line.parse().ok()?))
    }

    /// Places an [`Error::Invalid`] that has no place yet.
    pub(crate) fn at_word(self, word: usize) -> Self {
        match self {
            Self::Invalid { word: 0, reason } => Self::Invalid { word, reason },
            other => other,
        }
    }

    pub(crate) fn unsupported(feature: impl Into<String>) -> Self {
        Self::Unsupported { feature: feature.into() }
    }

    pub(crate) fn internal(pass: &'static str, report: impl std::fmt::Display) -> Self {
        Self::Internal { pass, report: report.to_string() }
    }
}
