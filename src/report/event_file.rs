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

/// A whole file with the `scalars` of one `step`. `wall_time` is in seconds since 1970.
pub fn event_file(wall_time: f64, step: u64, scalars: Vec<(String, f64)>) -> Vec<u8> {
    let values = scalars.into_iter().map(|(tag, value)| Scalar { tag, simple_value: Some(value as f32) }).collect();
    let events = [
        Event { wall_time, file_version: Some("brain.Event:2".to_owned()), ..Event::default() },
        Event { wall_time, step, summary: Some(Summary { values }), ..Event::default() },
    ];
    let mut file = Vec::new();
    for bytes in events.map(|event| event.encode_to_vec()) {
        for part in [&(bytes.len() as u64).to_le_bytes(), &bytes[..]] {
            file.extend(part);
            file.extend(crc32c::crc32c(part).rotate_right(15).wrapping_add(0xa282_ead8).to_le_bytes());
        }
    }
    file
}
