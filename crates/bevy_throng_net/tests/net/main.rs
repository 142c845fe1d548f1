//! A server and its clients, through the public API.

mod admission;
mod doors;
mod fog;
mod fogged_maps;
mod foresight;
mod guards;
mod lab;
mod maps;
mod puppets;
mod replicas;
mod sockets;
mod things;
