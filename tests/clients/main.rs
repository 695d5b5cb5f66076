//! Guards the fakes whose providers CI cannot have: with stand-in clients on the makers' own libraries, and with
//! recordings of what the real providers sent.

mod databricks;
mod ibm;
mod recording;
mod stand_in;
