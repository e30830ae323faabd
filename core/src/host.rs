//! What the program that runs the WebAssembly module gives it, and the files that are attached to that module.
//!
//! Elsewhere the clock is the system's, and nothing is attached.

#[cfg(not(target_family = "wasm"))]
pub use std::time::Instant;

#[cfg(target_family = "wasm")]
pub use self::wasm::{Instant, attached_file, report_progress};

#[cfg(target_family = "wasm")]
#[expect(unsafe_code, reason = "it calls the host, and reads memory that the linker does not know of")]
mod wasm {
    use std::ops::{Add, Sub};
    use std::time::Duration;

    use safetensors::SafeTensors;

    #[link(wasm_import_module = "host")]
    unsafe extern "C" {
        /// Milliseconds since any fixed moment.
        safe fn now() -> f64;
        /// The host may read the bytes until it returns.
        safe fn progress(bytes: *const u8, len: usize);
    }

    unsafe extern "C" {
        /// The linker's name for the end of the memory that the module was built with.
        static __heap_end: u32;
    }

    pub fn report_progress(text: &str) {
        progress(text.as_ptr(), text.len());
    }

    /// `zerokiln export` lays the files behind the module's own memory: their length, and then a safetensors archive.
    pub fn attached_file(name: &str) -> Option<&'static [u8]> {
        let start = std::ptr::with_exposed_provenance::<u32>((&raw const __heap_end).addr());
        // SAFETY: the export has enlarged the first memory by these bytes, and the allocator takes only later pages.
        let archive = unsafe { std::slice::from_raw_parts(start.add(1).cast::<u8>(), start.read() as usize) };
        Some(SafeTensors::deserialize(archive).ok()?.tensor(name).ok()?.data())
    }

    /// As much of the standard library's `Instant` as search needs. That one has no clock on this target.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
    pub struct Instant(Duration);

    impl Instant {
        pub fn now() -> Self {
            Self(Duration::try_from_secs_f64(now() / 1000.0).unwrap_or_default())
        }

        pub fn saturating_duration_since(self, earlier: Self) -> Duration {
            self.0.saturating_sub(earlier.0)
        }

        pub fn checked_add(self, time: Duration) -> Option<Self> {
            self.0.checked_add(time).map(Self)
        }

        pub fn elapsed(self) -> Duration {
            Self::now() - self
        }
    }

    impl Add<Duration> for Instant {
        type Output = Self;

        fn add(self, time: Duration) -> Self {
            Self(self.0 + time)
        }
    }

    impl Sub for Instant {
        type Output = Duration;

        fn sub(self, earlier: Self) -> Duration {
            self.saturating_duration_since(earlier)
        }
    }
}
