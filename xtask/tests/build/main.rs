//! The xtask as a program: interrupted, repeated, packed, installed and run under Nix.

mod checkout;
mod install;
mod interrupted;
mod nix;
mod pins;
mod reproducible;
