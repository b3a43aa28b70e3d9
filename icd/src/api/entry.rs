//! Turning Rust functions into C entry points that neither panic nor fail in silence.

use crate::error::{Error, Result};
use ash::vk;
use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// A name, and a function of whatever type Vulkan gives that name.
pub type EntryPoint = (&'static str, unsafe extern "system" fn());

/// What a function returns, and what C gets for it.
pub trait Outcome {
    type Raw: Default;

    fn into_raw(self, name: &str) -> Self::Raw;

    /// What C gets if the function panics.
    fn after_panic() -> Self::Raw {
        Self::Raw::default()
    }
}

macro_rules! plain_outcomes {
    ($($type:ty),*) => {$(
        impl Outcome for $type {
            type Raw = Self;

            fn into_raw(self, _: &str) -> Self {
                self
            }
        }
    )*};
}

plain_outcomes!((), u64, vk::PFN_vkVoidFunction);

impl Outcome for vk::Result {
    type Raw = Self;

    fn into_raw(self, _: &str) -> Self {
        self
    }

    fn after_panic() -> Self {
        Self::ERROR_UNKNOWN
    }
}

impl Outcome for Result<vk::Result> {
    type Raw = vk::Result;

    fn into_raw(self, name: &str) -> vk::Result {
        self.unwrap_or_else(|error| report(name, &error))
    }

    fn after_panic() -> vk::Result {
        vk::Result::ERROR_UNKNOWN
    }
}

/// It serves functions that return nothing too, for the log: their callers ignore the register.
impl Outcome for Result {
    type Raw = vk::Result;

    fn into_raw(self, name: &str) -> vk::Result {
        self.map(|()| vk::Result::SUCCESS).into_raw(name)
    }

    fn after_panic() -> vk::Result {
        vk::Result::ERROR_UNKNOWN
    }
}

/// Logs `error` and gives its code.
pub fn report(name: &str, error: &Error) -> vk::Result {
    // Asking about a format is how an application learns of it, and positive codes are no errors.
    let is_answer = error.code == vk::Result::ERROR_FORMAT_NOT_SUPPORTED || error.code.as_raw() > 0;
    log::log!(if is_answer { log::Level::Debug } else { log::Level::Error }, "{name}: {error}");
    error.code
}

pub fn guard<R: Outcome>(name: &str, call: impl FnOnce() -> R) -> R::Raw {
    catch_unwind(AssertUnwindSafe(|| call().into_raw(name))).unwrap_or_else(|_| {
        log::error!("{name}: a bug in the driver, or invalid usage, stopped the call");
        R::after_panic()
    })
}

/// A closure that captures nothing, as a C function.
pub trait Export<Arguments> {
    fn export(self) -> unsafe extern "system" fn();
}

macro_rules! exports {
    () => {};
    ($first:ident $($rest:ident)*) => {
        exports!(@one $first $($rest)*);
        exports!($($rest)*);
    };
    (@one $($argument:ident)*) => {
        #[allow(non_snake_case, reason = "each argument is named after its type")]
        impl<Z: Fn($($argument),*) -> R, R, $($argument),*> Export<($($argument,)*)> for Z {
            fn export(self) -> unsafe extern "system" fn() {
                extern "system" fn call<Z: Fn($($argument),*) -> R, R, $($argument),*>(
                    $($argument: $argument),*
                ) -> R {
                    const { assert!(size_of::<Z>() == 0) };
                    // SAFETY: `Z` has no bytes, and `export` was given a value of it.
                    (unsafe { mem::zeroed::<Z>() })($($argument),*)
                }
                // SAFETY: callers cast an entry point back to its own type before they call it.
                unsafe { mem::transmute(call::<Z, R, $($argument),*> as *const ()) }
            }
        }
    };
}

exports!(A B C D E F G H);

/// Defines a file's table from lines of `vkName(parameters) => function`. A function may leave
/// out trailing parameters, such as allocation callbacks: in the C convention the caller cleans up.
macro_rules! entry_points {
    ($($name:ident($count:tt) => $function:expr,)*) => {
        #[allow(unused_unsafe, reason = "some entry points are safe")]
        pub(super) fn entry_points() -> Vec<$crate::api::entry::EntryPoint> {
            vec![$(entry_points!(@count $count $name $function)),*]
        }
    };
    (@count 1 $($entry:tt)*) => { entry_points!(@export [a] $($entry)*) };
    (@count 2 $($entry:tt)*) => { entry_points!(@export [a b] $($entry)*) };
    (@count 3 $($entry:tt)*) => { entry_points!(@export [a b c] $($entry)*) };
    (@count 4 $($entry:tt)*) => { entry_points!(@export [a b c d] $($entry)*) };
    (@count 5 $($entry:tt)*) => { entry_points!(@export [a b c d e] $($entry)*) };
    (@count 6 $($entry:tt)*) => { entry_points!(@export [a b c d e f] $($entry)*) };
    (@count 7 $($entry:tt)*) => { entry_points!(@export [a b c d e f g] $($entry)*) };
    (@count 8 $($entry:tt)*) => { entry_points!(@export [a b c d e f g h] $($entry)*) };
    (@export [$($argument:ident)*] $name:ident $function:expr) => {{
        let guarded = |$($argument),*| {
            // SAFETY: only the application calls this, under the contract of `api`.
            $crate::api::entry::guard(stringify!($name), || unsafe { $function($($argument),*) })
        };
        (stringify!($name), $crate::api::entry::Export::export(guarded))
    }};
}

pub(super) use entry_points;

/// An entry point that has nothing to do on this device.
pub fn succeed(_owner: usize) -> vk::Result {
    vk::Result::SUCCESS
}
