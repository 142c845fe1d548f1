//! A server and its clients, through the public API.

mod guards;
mod lab;
mod puppets;
mod replicas;
mod sockets;
