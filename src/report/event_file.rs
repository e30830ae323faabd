//! TensorBoard's event files: protocol buffers, framed as in TensorFlow's record files.

use prost::Message;

/// The fields that scalars need of TensorFlow's `Event`.
#[derive(Message)]
struct Event {
    #[prost(double, tag = "1")]
    wall_time: f64,
    #[prost(uint64, tag = "2")]
    step: u64,
    #[prost(string, optional, tag = "3")]
    file_version: Option<String>,
    #[prost(message, optional, tag = "5")]
    summary: Option<Summary>,
}

#[derive(Message)]
struct Summary {
    #[prost(message, repeated, tag = "1")]
    values: Vec<Scalar>,
}

#[derive(Message)]
struct Scalar {
    #[prost(string, tag = "1")]
    tag: String,
    #[prost(float, optional, tag = "2")]
    simple_value: Option<f32>,
}

/// How a file begins. `wall_time` is in seconds since 1970.
pub fn header(wall_time: f64) -> Vec<u8> {
    framed(&Event { wall_time, file_version: Some("brain.Event:2".to_owned()), ..Event::default() })
}

/// The part of a file that holds the `scalars` of one `step`.
pub fn record(wall_time: f64, step: u64, scalars: Vec<(String, f64)>) -> Vec<u8> {
    let values = scalars.into_iter().map(|(tag, value)| Scalar { tag, simple_value: Some(value as f32) }).collect();
    framed(&Event { wall_time, step, summary: Some(Summary { values }), ..Event::default() })
}

fn framed(event: &Event) -> Vec<u8> {
    let bytes = event.encode_to_vec();
    let mut frame = Vec::new();
    for part in [&(bytes.len() as u64).to_le_bytes(), &bytes[..]] {
        frame.extend(part);
        frame.extend(crc32c::crc32c(part).rotate_right(15).wrapping_add(0xa282_ead8).to_le_bytes());
    }
    frame
}
