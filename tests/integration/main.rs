//! Tests of the program and of the public API. They are one crate, because each further one takes long to link.

mod balance;
mod chance;
mod commands;
mod common;
mod devices;
mod further_training;
mod games;
mod go;
mod growing;
mod identity;
mod layers;
mod learning;
mod library;
mod measuring;
mod playing;
mod records;
mod reference;
mod reliability;
mod runs;
mod serve;
#[cfg(unix)]
mod stopping;
mod stored_data;
mod studies;
mod workers;
