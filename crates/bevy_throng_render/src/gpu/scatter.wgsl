// Copies each of this frame's updates to its slot.

struct Update {
    slot: u32,
    instance: array<u32, 9>,
}

@group(0) @binding(0) var<storage> updates: array<Update>;
@group(0) @binding(1) var<storage, read_write> instances: array<array<u32, 9>>;

@compute @workgroup_size(128)
fn scatter(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < arrayLength(&updates) {
        instances[updates[id.x].slot] = updates[id.x].instance;
    }
}
