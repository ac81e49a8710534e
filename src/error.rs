//! Why the core refused a call. A refused call has changed nothing.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    BadCapacity,
    TooManyKeys,
    NoMemory,
    StaleTicket,
    Busy,
    WrongShape,
    HasProfile,
    BadKey,
    BadValue,
    TooManyEqlObjects,
}

pub type Result<T> = std::result::Result<T, Error>;
