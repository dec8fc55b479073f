//! What can be wrong with a page at the width of a phone.

use std::fmt;

pub(super) const PHONE_WIDTH: u64 = 390;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Fault {
    /// Without a viewport tag, a phone lays the page out as a laptop would.
    Shrunk,
    ScrollsSideways {
        width: u64,
        /// The opening tag of the element that reaches furthest.
        element: String,
    },
    /// The opening tag of a control that a screen reader cannot name.
    UnnamedControl(String),
}

impl Fault {
    /// Whether both are the same fault, in two versions of a page.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        matches!(
            (self, other),
            (Self::ScrollsSideways { .. }, Self::ScrollsSideways { .. })
        ) || self == other
    }
}

/// The text follows the page's name.
impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Shrunk => write!(
                out,
                "is shown shrunk, since it lacks <meta name=\"viewport\" content=\"width=device-width\">"
            ),
            Self::ScrollsSideways { width, element } => write!(
                out,
                "scrolls sideways: {element} makes it {width} pixels wide, and the screen has {PHONE_WIDTH}"
            ),
            Self::UnnamedControl(element) => {
                write!(out, "has a control without a name or label: {element}")
            }
        }
    }
}
