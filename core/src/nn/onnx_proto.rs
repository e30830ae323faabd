//! The parts of ONNX's protocol buffers that an export needs, under the field numbers of `onnx.proto`.

use prost::Message;

/// Of `TensorProto.DataType`.
const FLOAT: i32 = 1;
const INT64: i32 = 7;

/// Of `AttributeProto.AttributeType`.
const INT: i32 = 2;
const INTS: i32 = 7;

/// `ModelProto`
#[derive(Clone, Message)]
pub struct Model {
    #[prost(int64, tag = "1")]
    pub ir_version: i64,
    #[prost(string, tag = "2")]
    pub producer_name: String,
    #[prost(string, tag = "3")]
    pub producer_version: String,
    #[prost(message, optional, tag = "7")]
    pub graph: Option<Graph>,
    #[prost(message, repeated, tag = "8")]
    pub opsets: Vec<Opset>,
    #[prost(message, repeated, tag = "14")]
    pub metadata: Vec<Entry>,
}

/// `OperatorSetIdProto`
#[derive(Clone, Message)]
pub struct Opset {
    #[prost(int64, tag = "2")]
    pub version: i64,
}

/// `StringStringEntryProto`
#[derive(Clone, Message)]
pub struct Entry {
    #[prost(string, tag = "1")]
    pub key: String,
    #[prost(string, tag = "2")]
    pub value: String,
}

/// `GraphProto`
#[derive(Clone, Message)]
pub struct Graph {
    #[prost(message, repeated, tag = "1")]
    pub nodes: Vec<Node>,
    #[prost(string, tag = "2")]
    pub name: String,
    #[prost(message, repeated, tag = "5")]
    pub initializers: Vec<Tensor>,
    #[prost(message, repeated, tag = "11")]
    pub inputs: Vec<Port>,
    #[prost(message, repeated, tag = "12")]
    pub outputs: Vec<Port>,
}

/// `NodeProto`
#[derive(Clone, Message)]
pub struct Node {
    #[prost(string, repeated, tag = "1")]
    pub inputs: Vec<String>,
    #[prost(string, repeated, tag = "2")]
    pub outputs: Vec<String>,
    #[prost(string, tag = "4")]
    pub op_type: String,
    #[prost(message, repeated, tag = "5")]
    pub attributes: Vec<Attribute>,
}

/// `AttributeProto`
#[derive(Clone, Message)]
pub struct Attribute {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(int64, optional, tag = "3")]
    pub number: Option<i64>,
    #[prost(int64, repeated, tag = "8")]
    pub numbers: Vec<i64>,
    #[prost(int32, tag = "20")]
    pub kind: i32,
}

/// `TensorProto`
#[derive(Clone, Message)]
pub struct Tensor {
    #[prost(int64, repeated, tag = "1")]
    pub dims: Vec<i64>,
    #[prost(int32, tag = "2")]
    pub data_type: i32,
    #[prost(float, repeated, tag = "4")]
    pub float_data: Vec<f32>,
    #[prost(int64, repeated, tag = "7")]
    pub int64_data: Vec<i64>,
    #[prost(string, tag = "8")]
    pub name: String,
}

/// `ValueInfoProto`
#[derive(Clone, Message)]
pub struct Port {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(message, optional, tag = "2")]
    pub kind: Option<Type>,
}

/// `TypeProto`
#[derive(Clone, Message)]
pub struct Type {
    #[prost(message, optional, tag = "1")]
    pub tensor: Option<TensorType>,
}

/// `TypeProto.Tensor`
#[derive(Clone, Message)]
pub struct TensorType {
    #[prost(int32, tag = "1")]
    pub element: i32,
    #[prost(message, optional, tag = "2")]
    pub shape: Option<Shape>,
}

/// `TensorShapeProto`
#[derive(Clone, Message)]
pub struct Shape {
    #[prost(message, repeated, tag = "1")]
    pub dims: Vec<Dimension>,
}

/// `TensorShapeProto.Dimension`
#[derive(Clone, Message)]
pub struct Dimension {
    #[prost(int64, optional, tag = "1")]
    pub size: Option<i64>,
    #[prost(string, optional, tag = "2")]
    pub symbol: Option<String>,
}

impl Attribute {
    pub fn int(name: &str, number: i64) -> Self {
        Self { name: name.to_owned(), number: Some(number), kind: INT, ..Self::default() }
    }

    pub fn ints(name: &str, numbers: &[usize]) -> Self {
        Self { name: name.to_owned(), numbers: signed(numbers), kind: INTS, ..Self::default() }
    }
}

impl Tensor {
    pub fn floats(shape: &[usize], numbers: &[f32]) -> Self {
        Self { dims: signed(shape), data_type: FLOAT, float_data: numbers.to_vec(), ..Self::default() }
    }

    pub fn ints(numbers: &[usize]) -> Self {
        Self { dims: signed(&[numbers.len()]), data_type: INT64, int64_data: signed(numbers), ..Self::default() }
    }
}

impl Port {
    /// Floats of a `shape`, for each position of a batch of any size.
    pub fn batched(name: &str, shape: &[usize]) -> Self {
        let batch = Dimension { size: None, symbol: Some("batch".to_owned()) };
        let fixed = signed(shape).into_iter().map(|size| Dimension { size: Some(size), symbol: None });
        let shape = Some(Shape { dims: std::iter::once(batch).chain(fixed).collect() });
        Self { name: name.to_owned(), kind: Some(Type { tensor: Some(TensorType { element: FLOAT, shape }) }) }
    }
}

fn signed(numbers: &[usize]) -> Vec<i64> {
    numbers.iter().map(|&number| number as i64).collect()
}
