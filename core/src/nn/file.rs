//! Models and checkpoints as safetensors files; `docs/reference/formats.md` has the layout.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use safetensors::tensor::{Dtype, SafeTensors, TensorView};
use serde::{Deserialize, Serialize};

use super::NetworkConfig;
use super::graph::Parameter;
use super::model::{Model, Origin};
use crate::game::Registry;
use crate::{Error, Result, store};

const VERSION: u64 = 5;

/// The one key of the file's metadata. Several keys would be written in a different order each time.
const HEADER_KEY: &str = "zerokiln";

/// How the header's last field begins, which is the checksum of the others and of the tensors' names and shapes.
const SEAL: &str = r#","header_checksum":"#;

/// Tensors by name.
pub type Tensors = BTreeMap<String, Tensor>;

/// One of the [tensors](Model::tensors) of a model.
#[derive(Clone, Debug, PartialEq)]
pub struct Tensor {
    /// The length of each axis.
    pub shape: Vec<usize>,
    /// The last axis runs fastest.
    pub numbers: Vec<f32>,
}

/// A model, and in a checkpoint also what training needs to go on.
pub struct ModelFile {
    pub model: Model,
    /// The tensors that are not the model's own.
    pub extras: Tensors,
    /// The state of the run, which only the pipeline understands.
    pub run: Option<serde_json::Value>,
}

#[derive(Serialize, Deserialize)]
struct Header {
    format_version: u64,
    game: String,
    network: NetworkConfig,
    origin: Origin,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    run: Option<serde_json::Value>,
    /// CRC-32 of the tensors' bytes, in the order of their names.
    checksum: u32,
}

impl Model {
    /// Writes it as a `.safetensors` file, which every command takes as a MODEL. A file of that name is replaced.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.as_file().write(path.as_ref())
    }

    /// The bytes that [`Self::save`] would write.
    ///
    /// # Errors
    /// If a weight is not finite.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        self.as_file().to_bytes()
    }

    /// Reads the bytes of a `.safetensors` file.
    ///
    /// # Errors
    /// If they are damaged, or their game is not in the `registry`.
    pub fn from_bytes(bytes: &[u8], registry: &Registry) -> Result<Self> {
        Ok(ModelFile::from_bytes(bytes, registry)?.model)
    }

    fn as_file(&self) -> ModelFile {
        ModelFile { model: self.clone(), extras: Tensors::new(), run: None }
    }
}

impl ModelFile {
    pub fn write(&self, path: &Path) -> Result<()> {
        store::write_atomically(path, &self.to_bytes().map_err(|error| Error::unwritable(path, error))?)
    }

    fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut tensors = self.extras.clone();
        tensors.extend(self.model.tensors());
        check_finite(&tensors)?;
        let header = Header {
            format_version: VERSION,
            game: self.model.rules().name(),
            network: self.model.config().clone(),
            origin: self.model.origin.clone(),
            run: self.run.clone(),
            checksum: checksum(&tensors),
        };
        let encode = || -> Result<_, Box<dyn std::error::Error + Send + Sync>> {
            let mut views = Vec::new();
            for (name, Tensor { shape, numbers }) in &tensors {
                views.push((name, TensorView::new(Dtype::F32, shape.clone(), bytemuck::cast_slice(numbers))?));
            }
            let fields = serde_json::to_string(&header)?;
            let metadata =
                HashMap::from([(HEADER_KEY.to_owned(), sealed(fields.strip_suffix('}').unwrap_or(&fields), &tensors))]);
            Ok(safetensors::serialize(views, Some(metadata))?)
        };
        encode().map_err(Error::other)
    }

    pub fn read(path: &Path, registry: &Registry) -> Result<Self> {
        let bytes = store::read(path)?;
        // A header of JSON follows its length.
        let begins_right = bytes.get(size_of::<u64>()) == Some(&b'{');
        if !begins_right && path.extension().is_none_or(|extension| !extension.eq_ignore_ascii_case("safetensors")) {
            return Err(Error::input(format!(
                "{} is not a safetensors file. A model is read from such a file, from a run's folder or by its built-in \
                 name; ONNX is only written, and PyTorch's files are not read",
                path.display()
            )));
        }
        Self::from_bytes(&bytes, registry).map_err(|error| error.at(path.display()))
    }

    pub fn from_bytes(bytes: &[u8], registry: &Registry) -> Result<Self> {
        let damaged = |error| Error::damaged(format!("not a safetensors file, or a damaged one ({error})"));
        let (_, metadata) = SafeTensors::read_metadata(bytes).map_err(damaged)?;
        let header = metadata.metadata().as_ref().and_then(|metadata| metadata.get(HEADER_KEY));
        let text = header.ok_or_else(|| Error::damaged("this safetensors file is not a zerokiln model"))?;
        let header = parse_header(text)?;
        let mut tensors = Tensors::new();
        for (name, view) in SafeTensors::deserialize(bytes).map_err(damaged)?.iter() {
            if view.dtype() != Dtype::F32 {
                return Err(Error::damaged(format!("the tensor `{name}` holds {}, but must hold F32", view.dtype())));
            }
            let array = Tensor { shape: view.shape().to_vec(), numbers: bytemuck::pod_collect_to_vec(view.data()) };
            tensors.insert(name.to_owned(), array);
        }
        if checksum(&tensors) != header.checksum {
            return Err(Error::damaged("the file is damaged: its tensors do not match its checksum"));
        }
        let is_sealed = text.rsplit_once(SEAL).map(|(fields, _)| sealed(fields, &tensors) == *text);
        if !is_sealed.unwrap_or(header.format_version < 3) {
            return Err(Error::damaged("the file is damaged: its description does not match its checksum"));
        }
        check_finite(&tensors)?;
        let rules = registry.rules(&header.game)?;
        let mut model = Model::from_parameters(&rules, &header.network, |parameter| take(&mut tensors, "", parameter))?;
        model.origin = header.origin;
        Ok(Self { model, extras: tensors, run: header.run })
    }
}

/// Removes the tensor that is named and shaped like `parameter`, with a `prefix` to its name.
pub fn take(tensors: &mut Tensors, prefix: &str, parameter: &Parameter) -> Result<Vec<f32>> {
    let name = format!("{prefix}{}", parameter.name);
    let array =
        tensors.remove(&name).filter(|array| array.shape == parameter.shape && array.numbers.len() == parameter.len());
    array
        .map(|array| array.numbers)
        .ok_or_else(|| Error::damaged(format!("there is no tensor `{name}` of shape {:?}", parameter.shape)))
}

fn parse_header(text: &str) -> Result<Header> {
    let damaged = |error| Error::damaged(format!("the model's description is damaged ({error})"));
    let header: serde_json::Value = serde_json::from_str(text).map_err(damaged)?;
    store::check_version(header["format_version"].as_u64(), VERSION)?;
    let header: Header = serde_json::from_value(header).map_err(damaged)?;
    header.network.check().map_err(|bad| Error::damaged(format!("`{}` {}", bad.key, bad.problem)))?;
    Ok(header)
}

fn checksum(tensors: &Tensors) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    tensors.values().for_each(|array| hasher.update(bytemuck::cast_slice(&array.numbers)));
    hasher.finalize()
}

/// Completes the text of a header, which so far has all other `fields`.
fn sealed(fields: &str, tensors: &Tensors) -> String {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(fields.as_bytes());
    for (name, Tensor { shape, .. }) in tensors {
        hasher.update(name.as_bytes());
        shape.iter().for_each(|&len| hasher.update(&(len as u64).to_le_bytes()));
    }
    format!("{fields}{SEAL}{}}}", hasher.finalize())
}

fn check_finite(tensors: &Tensors) -> Result<()> {
    let found = tensors.iter().find(|(_, array)| !array.numbers.iter().all(|number| number.is_finite()));
    found.map_or(Ok(()), |(name, _)| Err(Error::damaged(format!("`{name}` holds a number that is not finite"))))
}
