use super::*;

fn adapter(name: &str, kind: Kind, vendor: u32, pci_address: &str) -> Adapter {
    let (name, pci_address) = (name.to_owned(), pci_address.to_owned());
    Adapter { name, kind, api: "vulkan", driver: String::new(), vendor, pci_address, index: 0 }
}

fn software() -> Adapter {
    adapter("llvmpipe", Kind::Software, 0, "")
}

/// The driver lists the cards in another order than their addresses have.
fn node() -> Vec<Adapter> {
    vec![
        software(),
        adapter("second", Kind::Discrete, NVIDIA, "0000:81:00.0"),
        adapter("first", Kind::Discrete, NVIDIA, "0000:3b:00.0"),
    ]
}

fn find(all: Vec<Adapter>, variables: &[(&'static str, &str)], has_nvidia_card: bool) -> Adapters {
    let variables = variables.iter().map(|&(name, value)| (name, value.to_owned())).collect();
    let uuid_at = |address: &str| Some(format!("GPU-{}abc", address.get(5..7)?));
    Adapters::among(all, &Allotment { variables, uuid_at }, has_nvidia_card)
}

fn names(adapters: &Adapters) -> Vec<&str> {
    adapters.usable.iter().map(|adapter| adapter.name.as_str()).collect()
}

/// What `gpu` takes or why it fails, and then any warnings.
fn best(adapters: &Adapters) -> String {
    let mut warnings = String::new();
    let found = adapters.best(&mut |warning| warnings += &format!(" | {warning}"));
    found.map_or_else(|error| error.to_string(), |adapter| adapter.name.clone()) + &warnings
}

#[test]
fn discrete_adapters_come_first_and_software_last() {
    let all = [node(), vec![adapter("built in", Kind::Integrated, INTEL, "")]].concat();
    let adapters = find(all, &[], true);
    assert_eq!(names(&adapters), ["second", "first", "built in", "llvmpipe"]);
    assert_eq!(best(&adapters), "second");
    assert!(adapters.numbered(4).unwrap_err().to_string().contains("no GPU adapter number 4"));
}

#[test]
fn only_the_listed_cards_are_used_in_the_order_of_the_list() {
    let cases: [(&str, &[&str]); 6] = [
        ("0", &["first", "llvmpipe"]),
        ("1", &["second", "llvmpipe"]),
        ("0, 1", &["first", "second", "llvmpipe"]),
        ("GPU-81a", &["second", "llvmpipe"]),
        ("MIG-1234", &["llvmpipe"]),
        ("", &["llvmpipe"]),
    ];
    for (list, expected) in cases {
        assert_eq!(names(&find(node(), &[("CUDA_VISIBLE_DEVICES", list)], true)), expected, "{list}");
    }
    let hidden = find(node(), &[("CUDA_VISIBLE_DEVICES", "")], true);
    assert_eq!(best(&hidden), "the GPU second may not be used: CUDA_VISIBLE_DEVICES is \"\"");
}

#[test]
fn a_card_that_two_drivers_offer_counts_once() {
    let all = [node(), vec![adapter("first again", Kind::Discrete, NVIDIA, "0000:3b:00.0")]].concat();
    assert_eq!(names(&find(all, &[("CUDA_VISIBLE_DEVICES", "1")], true)), ["second", "llvmpipe"]);
}

#[test]
fn opengl_is_no_substitute_for_vulkan() {
    let adapters = find(vec![Adapter { api: "gl", ..adapter("card", Kind::Other, NVIDIA, "") }], &[], true);
    assert_eq!(adapters.best_hardware(&mut drop), None);
    assert_eq!(best(&adapters), format!("card | {NO_VULKAN}"));
}

#[test]
fn a_slurm_job_takes_no_gpu_that_it_was_not_given() {
    let without = find(node(), &[("SLURM_JOB_ID", "7")], true);
    assert_eq!(without.best_hardware(&mut |warning| panic!("{warning}")), None);
    assert!(best(&without).contains("--gres=gpu:1"));

    let given = [("SLURM_JOB_ID", "7"), ("SLURM_JOB_GPUS", "1"), ("CUDA_VISIBLE_DEVICES", "1")];
    assert_eq!(best(&find(node(), &given, true)), "second");
}

#[test]
fn an_nvidia_card_without_vulkan_is_named_with_the_cure() {
    let adapters = find(vec![software()], &[], true);
    assert_eq!(best(&adapters), NO_VULKAN);
    let mut warnings = Vec::new();
    assert_eq!(adapters.best_hardware(&mut |warning| warnings.push(warning.to_string())), None);
    assert_eq!(warnings, [NO_VULKAN]);

    assert_eq!(find(vec![software()], &[("SLURM_JOB_ID", "7")], true).missing_driver(), None);
}

#[test]
fn a_software_driver_is_taken_only_on_request_and_with_a_warning() {
    let adapters = find(vec![software()], &[], false);
    assert_eq!(adapters.best_hardware(&mut drop), None);
    assert!(best(&adapters).starts_with("llvmpipe | llvmpipe only imitates a GPU"));
    assert!(best(&find(Vec::new(), &[], false)).contains("--device cpu"));
}
