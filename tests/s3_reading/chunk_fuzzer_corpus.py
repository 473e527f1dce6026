"""Seeds for tf_s3e_filesystem/native/cache/chunk_fuzzer.cc."""


def write(folder):
    def damage(from_end):
        return from_end.to_bytes(3, "little") + b"!"

    seeds = {"whole": b"", "checksum": damage(125), "key": damage(140), "body": damage(70_000)}
    for name, seed in {**seeds, "short": b"\x10"}.items():
        (folder / name).write_bytes(seed)
