//! What is known about a function as a whole.

/// How far instruction selection has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// Any well-typed instruction may be built.
    #[default]
    Generic,
    /// Only legal instructions may be built.
    Legalized,
    /// Every register has a bank, too.
    BanksSelected,
}

/// What floating-point instructions do with subnormal numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Denormals {
    /// They are kept.
    #[default]
    Ieee,
    /// Operands and results become a zero of the same sign.
    Flushed,
    /// Any other mode, or one chosen at run time.
    Other,
}

/// The properties and IR attributes of a function that rules may depend on.
#[derive(Clone, Copy, Debug, Default)]
pub struct Attributes {
    /// How far instruction selection has come.
    pub stage: Stage,
    /// `optsize`, which `minsize` implies.
    pub optimize_for_size: bool,
    /// `minsize`.
    pub minimize_size: bool,
    /// `optnone`: only passes that run without optimization may touch the function.
    pub optimize_none: bool,
    /// `noimplicitfloat`.
    pub no_implicit_float: bool,
    /// The subnormal mode of 32-bit floats.
    pub denormals_f32: Denormals,
    /// The subnormal mode of all other floats.
    pub denormals: Denormals,
    /// AMDGPU's `ieee` mode bit: minimum and maximum quiet a signalling NaN.
    pub ieee_mode: bool,
    /// AMDGPU's `dx10-clamp` mode bit: clamping turns a NaN into zero.
    pub clamp_nan_to_zero: bool,
}
