//! Turning Rust functions into C entry points that have Vulkan's types, and that neither panic nor
//! fail in silence.

use super::ffi::Out;
use crate::error::{Error, Result};
use ash::vk;
use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The types of entry points, with those that are newer than ash.
pub mod signatures {
    pub use ash::vk::*;

    #[allow(non_camel_case_types, reason = "the name is Vulkan's")]
    pub type PFN_vkGetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV =
        unsafe extern "system" fn(
            PhysicalDevice,
            *mut u32,
            *mut crate::api::hardware::FlexibleKind,
        ) -> Result;
}

/// A name, and a function of whatever type Vulkan gives that name.
pub type EntryPoint = (&'static str, unsafe extern "system" fn());

/// A type that a function may take where Vulkan passes a `Raw`.
pub trait Argument<Raw> {
    /// # Safety
    /// `raw` must be valid for as long as the result lives.
    unsafe fn from_raw(raw: Raw) -> Self;
}

impl<T> Argument<T> for T {
    unsafe fn from_raw(raw: T) -> T {
        raw
    }
}

const NULL_POINTER: &str = "a required pointer is null";

impl<T> Argument<*const T> for &T {
    unsafe fn from_raw(raw: *const T) -> Self {
        raw.as_ref().expect(NULL_POINTER)
    }
}

impl<T> Argument<*mut T> for &mut T {
    unsafe fn from_raw(raw: *mut T) -> Self {
        raw.as_mut().expect(NULL_POINTER)
    }
}

impl<T> Argument<*mut T> for Out<'_, T> {
    unsafe fn from_raw(raw: *mut T) -> Self {
        Self(raw.cast::<mem::MaybeUninit<T>>().as_mut().expect(NULL_POINTER))
    }
}

/// A type that a function may give where Vulkan returns a `Raw`.
pub trait Outcome<Raw> {
    /// What C gets if the function panics.
    const AFTER_PANIC: Raw;

    fn into_raw(self, name: &str) -> Raw;
}

/// Each row is what a function gives, what C gets for it, what C gets after a panic, and the way
/// from the first to the second.
macro_rules! outcomes {
    ($($given:ty => $raw:ty, $after_panic:expr, $convert:expr;)*) => {$(
        impl Outcome<$raw> for $given {
            const AFTER_PANIC: $raw = $after_panic;

            #[inline]
            fn into_raw(self, name: &str) -> $raw {
                let convert: fn(Self, &str) -> $raw = $convert;
                convert(self, name)
            }
        }
    )*};
}

const UNKNOWN: vk::Result = vk::Result::ERROR_UNKNOWN;

outcomes! {
    () => (), (), |(), _| ();
    () => vk::Result, UNKNOWN, |(), _| vk::Result::SUCCESS;
    bool => vk::Bool32, vk::FALSE, |truth, _| truth.into();
    u64 => u64, 0, |number, _| number;
    vk::PFN_vkVoidFunction => vk::PFN_vkVoidFunction, None, |function, _| function;
    vk::Result => vk::Result, UNKNOWN, |code, _| code;
    Result => (), (), |result, name| _ = result.map_err(|error| report(name, &error));
    Result => vk::Result, UNKNOWN, |result, name| result.map(|()| vk::Result::SUCCESS).into_raw(name);
    Result<vk::Result> => vk::Result, UNKNOWN, |result, name| result.unwrap_or_else(|error| report(name, &error));
}

/// Logs `error` and gives its code.
pub fn report(name: &str, error: &Error) -> vk::Result {
    // Asking about a format is how an application learns of it, and positive codes are no errors.
    let is_answer = error.code == vk::Result::ERROR_FORMAT_NOT_SUPPORTED || error.code.as_raw() > 0;
    log::log!(if is_answer { log::Level::Debug } else { log::Level::Error }, "{name}: {error}");
    error.code
}

pub fn guard<Raw, R: Outcome<Raw>>(name: &str, call: impl FnOnce() -> R) -> Raw {
    catch_unwind(AssertUnwindSafe(|| call().into_raw(name))).unwrap_or_else(|_| {
        log::error!("{name}: a bug in the driver, or invalid usage, stopped the call");
        R::AFTER_PANIC
    })
}

/// The type of a C function that can be made of `Z`, a closure that captures nothing.
pub trait Signature<Z>: Sized {
    /// `signature` only names the type.
    fn export(signature: Option<Self>, closure: Z) -> unsafe extern "system" fn();
}

macro_rules! signatures {
    () => {};
    ($first:ident $($rest:ident)*) => {
        signatures!(@one $first $($rest)*);
        signatures!($($rest)*);
    };
    (@one $($argument:ident)*) => {
        #[allow(non_snake_case, reason = "each argument is named after its type")]
        impl<Z: Fn($($argument),*) -> R, R, $($argument),*> Signature<Z>
            for unsafe extern "system" fn($($argument),*) -> R
        {
            fn export(_: Option<Self>, _: Z) -> unsafe extern "system" fn() {
                unsafe extern "system" fn call<Z: Fn($($argument),*) -> R, R, $($argument),*>(
                    $($argument: $argument),*
                ) -> R {
                    const { assert!(size_of::<Z>() == 0) };
                    // SAFETY: `Z` has no bytes, and `export` was given a value of it.
                    (unsafe { mem::zeroed::<Z>() })($($argument),*)
                }
                // SAFETY: callers cast an entry point back to its own type before they call it.
                unsafe { mem::transmute::<Self, unsafe extern "system" fn()>(call::<Z, R, $($argument),*>) }
            }
        }
    };
}

signatures!(A B C D E F G H I J K);

/// Defines a file's table from lines of `PFN_vkName(device, info, _, out) => function`.
///
/// The function gets the parameters that have names. It does not compile unless the list is as long
/// as that of ash's type, each named parameter is an [`Argument`] for ash's, and the result is an
/// [`Outcome`] for ash's.
macro_rules! entry_points {
    ($($signature:ident($($parameter:tt),*) => $function:expr,)*) => {
        pub(super) fn entry_points() -> Vec<$crate::api::entry::EntryPoint> {
            vec![$({
                const NAME: &str = stringify!($signature).split_at("PFN_".len()).1;
                let signature: Option<unsafe extern "system" fn($(entry_points!(@type $parameter)),*) -> _> =
                    None::<$crate::api::entry::signatures::$signature>;
                #[allow(unused_unsafe, reason = "some functions are safe and take nothing")]
                let guarded = |$($parameter),*| $crate::api::entry::guard(NAME, || {
                    // SAFETY: only the application calls this, under the contract of `api`.
                    unsafe { entry_points!(@call $function, [] $($parameter)*) }
                });
                (NAME, $crate::api::entry::Signature::export(signature, guarded))
            }),*]
        }
    };
    (@type $parameter:tt) => { _ };
    (@call $function:expr, [$($named:ident)*]) => {
        $function($($crate::api::entry::Argument::from_raw($named)),*)
    };
    (@call $function:expr, [$($named:ident)*] _ $($rest:tt)*) => {
        entry_points!(@call $function, [$($named)*] $($rest)*)
    };
    (@call $function:expr, [$($named:ident)*] $next:ident $($rest:tt)*) => {
        entry_points!(@call $function, [$($named)* $next] $($rest)*)
    };
}

pub(super) use entry_points;

/// An entry point that has nothing to do in this driver.
pub fn succeed() {}
