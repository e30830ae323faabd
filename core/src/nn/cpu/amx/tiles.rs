//! The instructions of Intel's AMX. Rust has no stable intrinsics for them.

use std::arch::asm;
use std::arch::x86_64::__cpuid_count;
use std::marker::PhantomData;
use std::sync::LazyLock;

use crate::nn::cpu::Isa;

/// The rows of a tile, and the `f32` or pairs of `bf16` in each.
pub const TILE: usize = 16;

/// The rows and the columns of one [product](Registers::multiply).
pub const BLOCK: usize = 2 * TILE;

/// The `bf16` in a row of a tile.
pub const DEPTH: usize = 2 * TILE;

/// A proof that this process may use AMX with `bf16`, and AVX-512.
#[derive(Clone, Copy)]
pub struct Amx(());

impl Amx {
    pub fn beside(isa: Isa) -> Option<Self> {
        static IS_USABLE: LazyLock<bool> = LazyLock::new(|| processor_has_it() && system_permits_it());
        (matches!(isa, Isa::Avx512(_)) && *IS_USABLE).then_some(Self(()))
    }

    /// Shapes this thread's eight tile registers.
    ///
    /// # Safety
    /// The thread must have no other [`Registers`], whose end would leave these without a shape.
    pub unsafe fn registers(self) -> Registers {
        let mut layout = [0_u8; 64];
        layout[0] = 1; // the palette
        for register in 0..8 {
            layout[16 + 2 * register] = (TILE * size_of::<f32>()) as u8;
            layout[48 + register] = TILE as u8;
        }
        // SAFETY: `self` proves that the instruction exists, and it only reads the 64 bytes.
        unsafe { asm!("ldtilecfg [{}]", in(reg) layout.as_ptr(), options(nostack, readonly, preserves_flags)) };
        Registers { on_this_thread: PhantomData }
    }
}

fn processor_has_it() -> bool {
    const AMX_BF16: u32 = 1 << 22;
    const AMX_TILE: u32 = 1 << 24;
    __cpuid_count(7, 0).edx & (AMX_BF16 | AMX_TILE) == AMX_BF16 | AMX_TILE
}

/// Linux saves the tile registers only for a process that has asked for them.
#[cfg(target_os = "linux")]
fn system_permits_it() -> bool {
    const ARCH_REQ_XCOMP_PERM: libc::c_long = 0x1023;
    const XFEATURE_XTILEDATA: libc::c_long = 18;
    // SAFETY: the call takes two numbers, and touches none of the program's memory.
    unsafe { libc::syscall(libc::SYS_arch_prctl, ARCH_REQ_XCOMP_PERM, XFEATURE_XTILEDATA) == 0 }
}

#[cfg(not(target_os = "linux"))]
fn system_permits_it() -> bool {
    false
}

/// How two tiles of `bf16` lie in memory.
#[derive(Clone, Copy)]
pub struct Operand<'a> {
    pub numbers: &'a [u16],
    /// From one row of a tile to the next.
    pub row: usize,
    /// From the first tile to the second.
    pub second: usize,
}

impl<'a> Operand<'a> {
    /// The numbers of both tiles of a [packed](Self::packed) operand.
    pub const PACKED_LEN: usize = 2 * TILE * DEPTH;

    /// Rows that follow each other without a gap.
    pub fn packed(numbers: &'a [u16]) -> Self {
        Self { numbers, row: DEPTH, second: TILE * DEPTH }
    }

    /// The two tiles that begin at `start`. All their rows lie within the numbers.
    #[inline(always)]
    fn tiles(self, start: usize) -> [*const u16; 2] {
        let both = &self.numbers[start..][..self.second + (TILE - 1) * self.row + DEPTH];
        [both.as_ptr(), both[self.second..].as_ptr()]
    }
}

/// The tile registers, of which four hold a square of sums. They keep it from call to call, as compiled Rust never uses them.
pub struct Registers {
    on_this_thread: PhantomData<*const ()>,
}

impl Registers {
    #[inline(always)]
    pub fn zero(&mut self) {
        // SAFETY: the registers have been shaped, and nothing else is touched.
        unsafe {
            asm!(
                "tilezero tmm0",
                "tilezero tmm1",
                "tilezero tmm2",
                "tilezero tmm3",
                options(nostack, nomem, preserves_flags)
            );
        }
    }

    /// Sets the sums to the [`BLOCK`] rows of `sums`, which are `row` apart.
    #[inline(always)]
    pub fn load(&mut self, sums: &[f32], row: usize) {
        let square = &sums[..(BLOCK - 1) * row + BLOCK];
        // SAFETY: the registers have been shaped, and `square` ends with the last row of the last tile.
        unsafe {
            asm!(
                "tileloadd tmm0, [{upper} + {row}]",
                "tileloadd tmm1, [{upper} + {row} + 64]",
                "tileloadd tmm2, [{lower} + {row}]",
                "tileloadd tmm3, [{lower} + {row} + 64]",
                upper = in(reg) square.as_ptr(),
                lower = in(reg) square[TILE * row..].as_ptr(),
                row = in(reg) row * size_of::<f32>(),
                options(nostack, readonly, preserves_flags),
            );
        }
    }

    /// The opposite of [`Self::load`].
    #[inline(always)]
    pub fn store(&self, sums: &mut [f32], row: usize) {
        let square = sums[..(BLOCK - 1) * row + BLOCK].as_mut_ptr();
        // SAFETY: the registers have been shaped, and `square` ends with the last row of the last tile.
        unsafe {
            asm!(
                "tilestored [{upper} + {row}], tmm0",
                "tilestored [{upper} + {row} + 64], tmm1",
                "tilestored [{lower} + {row}], tmm2",
                "tilestored [{lower} + {row} + 64], tmm3",
                upper = in(reg) square,
                lower = in(reg) square.add(TILE * row),
                row = in(reg) row * size_of::<f32>(),
                options(nostack, preserves_flags),
            );
        }
    }

    /// Adds the product of a [`BLOCK`] × [`DEPTH`] and a [`DEPTH`] × [`BLOCK`] matrix to the sums.
    ///
    /// The second tile of `left` is its lower half, and that of `right` its right half. A row of `right` interleaves two
    /// rows of its matrix.
    #[inline(always)]
    pub fn multiply(&mut self, left: Operand<'_>, left_start: usize, right: Operand<'_>, right_start: usize) {
        let ([upper, lower], [first, second]) = (left.tiles(left_start), right.tiles(right_start));
        // SAFETY: the registers have been shaped, and `tiles` has checked the bounds of every row.
        unsafe {
            asm!(
                "tileloadd tmm4, [{upper} + {left_row}]",
                "tileloadd tmm6, [{first} + {right_row}]",
                "tdpbf16ps tmm0, tmm4, tmm6",
                "tileloadd tmm7, [{second} + {right_row}]",
                "tdpbf16ps tmm1, tmm4, tmm7",
                "tileloadd tmm5, [{lower} + {left_row}]",
                "tdpbf16ps tmm2, tmm5, tmm6",
                "tdpbf16ps tmm3, tmm5, tmm7",
                upper = in(reg) upper,
                lower = in(reg) lower,
                first = in(reg) first,
                second = in(reg) second,
                left_row = in(reg) left.row * size_of::<u16>(),
                right_row = in(reg) right.row * size_of::<u16>(),
                options(nostack, readonly, preserves_flags),
            );
        }
    }
}

impl Drop for Registers {
    /// Spares the system their 8 kB at each switch of threads.
    fn drop(&mut self) {
        // SAFETY: the instruction exists, as the registers have been shaped, and nobody else is using them.
        unsafe { asm!("tilerelease", options(nostack, nomem, preserves_flags)) };
    }
}
