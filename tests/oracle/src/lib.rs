//! Holds dynalint's engine against dynoxide, an independent implementation of DynamoDB.

pub mod case;
pub mod differential;
pub mod endpoint;
pub mod front;
pub mod known;
mod outcome;
pub mod proofs;
mod random;
