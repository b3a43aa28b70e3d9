//! What can go wrong, sorted as amdllpc's result codes sort it.

use std::fmt::Display;
use std::path::Path;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// The command line is wrong.
    #[error("{0}")]
    Usage(String),
    /// The shader or pipeline is wrong.
    #[error("{0}")]
    Invalid(String),
    /// The text of a `.pipe` file is wrong.
    #[error("{0}")]
    PipeSyntax(String),
    /// The input is of a stage that the compiler or the target lacks.
    #[error("{0}")]
    OtherStage(String),
    /// The shader needs something that the compiler or the target lacks.
    #[error("{0}")]
    Unsupported(String),
    /// A file or program is not to be had.
    #[error("{0}")]
    Unavailable(String),
    /// `-time-limit` has passed.
    #[error("{0}")]
    TimedOut(String),
    /// The compiler went wrong.
    #[error("{0}")]
    Internal(String),
}

impl Failure {
    pub fn cannot(action: &str, path: &Path, cause: impl Display) -> Self {
        Self::Unavailable(format!("cannot {action} {}: {cause}", path.display()))
    }

    pub fn other_stage(name: impl Display) -> Self {
        Self::OtherStage(format!("the {name} stage is not supported"))
    }

    /// Whether its lines start with `file:line:`.
    pub fn has_place(&self) -> bool {
        let is_placed = |line: &str| {
            let (_, number) = line.split_once(": error: ")?.0.rsplit_once(':')?;
            number.parse::<u32>().ok()
        };
        self.to_string().lines().next().and_then(is_placed).is_some()
    }

    /// The same kind of failure, in other words.
    pub fn reworded(mut self, reword: impl FnOnce(&str) -> String) -> Self {
        let (Self::Usage(text)
        | Self::Invalid(text)
        | Self::PipeSyntax(text)
        | Self::OtherStage(text)
        | Self::Unsupported(text)
        | Self::Unavailable(text)
        | Self::TimedOut(text)
        | Self::Internal(text)) = &mut self;
        *text = reword(text);
        self
    }

    /// What amdllpc prints between `ERROR: ` and the message.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Usage(_) => "",
            Self::Invalid(_) | Self::PipeSyntax(_) => "Result::ErrorInvalidShader: ",
            Self::OtherStage(_) | Self::Unsupported(_) => "Result::Unsupported: ",
            Self::Unavailable(_) => "Result::ErrorUnavailable: ",
            Self::TimedOut(_) => "Result::Timeout: ",
            Self::Internal(_) => "Result::ErrorUnknown: ",
        }
    }
}

impl From<llpc::Error> for Failure {
    fn from(error: llpc::Error) -> Self {
        use llpc::Error;
        match error {
            Error::Invalid { .. } | Error::Pipeline(_) => Self::Invalid(error.to_string()),
            Error::Unsupported { .. } | Error::Limit { .. } => Self::Unsupported(error.to_string()),
            Error::System(_) => Self::Unavailable(error.to_string()),
            Error::TimedOut => Self::TimedOut(error.to_string()),
            _ => Self::Internal(error.to_string()),
        }
    }
}

impl From<llpc_source::Error> for Failure {
    fn from(error: llpc_source::Error) -> Self {
        use llpc_source::Error;
        match error {
            Error::MissingProgram { .. } | Error::Io { .. } => Self::Unavailable(error.to_string()),
            _ => Self::Invalid(error.to_string()),
        }
    }
}
