"""Every setting of the S3 filesystem."""

from tf_ingest._parsers import boolean, choice, integer, size
from tf_ingest._settings import Setting, Settings
from tf_s3e_filesystem import _parsers as parse

_MIB = 2**20

SETTINGS = Settings(
    "S3E_",
    [
        Setting(
            "block_size",
            size(64 * 1024, 1024 * _MIB),
            "8MiB",
            "The largest ranged request; blocks are fetched in parallel ahead of the reader.",
            ("S3_MULTI_PART_DOWNLOAD_CHUNK_SIZE",),
        ),
        Setting(
            "prefetch_blocks",
            integer(0, 4096),
            None,
            "Blocks fetched ahead of each reader. Unset adapts; 0 turns prefetching off.",
            (("S3_DISABLE_MULTI_PART_DOWNLOAD", parse.no_blocks_if_true),),
        ),
        Setting(
            "memory_limit",
            size(_MIB),
            None,
            "Memory for the blocks of all open files. Unset is 512 MiB, or a quarter of the "
            "machine's or the cgroup's memory if that is less.",
        ),
        Setting(
            "max_connections", integer(1, 4096), 128, "Reads ahead that are in flight at once."
        ),
        Setting(
            "cache_dir",
            parse.folder,
            None,
            "Folder of the persistent disk cache. Unset turns it off.",
        ),
        Setting("cache_limit", size(_MIB), "10GiB", "Disk space for the cache."),
        Setting(
            "spill_dir",
            parse.folder,
            None,
            "Where prefetched blocks go after a seek. Unset is the temporary folder, which takes "
            "no object that is stored with SSE-KMS or SSE-C.",
        ),
        Setting(
            "spill_limit", size(), "1GiB", "Disk space for spilled blocks; 0 turns spilling off."
        ),
        Setting(
            "part_size",
            size(5 * _MIB, 5120 * _MIB),
            "8MiB",
            "A part of an upload, and the largest object written or copied in one request.",
            ("S3_MULTI_PART_UPLOAD_CHUNK_SIZE",),
        ),
        Setting(
            "upload_concurrency",
            integer(1, 1024),
            20,
            "Parts that the process uploads or copies at once. An uploaded one is held in memory.",
            ("S3_EXECUTOR_POOL_SIZE",),
        ),
        Setting(
            "upload_checksums",
            boolean,
            True,
            "Whether uploads carry a checksum for the store to verify. The profile's "
            "`request_checksum_calculation` beats the default.",
            (("AWS_REQUEST_CHECKSUM_CALCULATION", parse.checksum_calculation),),
        ),
        Setting(
            "endpoint",
            parse.endpoint,
            None,
            "The store's URL, or its host and port. Unset is the profile's, or else AWS.",
            ("S3_ENDPOINT", "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"),
        ),
        Setting(
            "use_https",
            boolean,
            True,
            "Whether an endpoint that names no scheme speaks HTTPS.",
            ("S3_USE_HTTPS",),
        ),
        Setting(
            "region",
            parse.region,
            None,
            "The region to try first for a bucket. Unset is the profile's, or for AWS the "
            "instance's, or us-east-1.",
            ("AWS_REGION", "AWS_DEFAULT_REGION", "S3_REGION"),
        ),
        Setting(
            "addressing_style",
            choice("auto", "path", "virtual"),
            None,
            "`path`, `virtual`, or `auto`: virtual-host on AWS and path elsewhere. "
            "Unset is the profile's, or `auto`.",
        ),
        Setting(
            "profile",
            parse.text,
            None,
            "The AWS profile. Like the CLI's `--profile`, and unlike `AWS_PROFILE`, it beats keys "
            "in the environment.",
        ),
        Setting("unsigned", boolean, False, "Use no credentials, for public buckets."),
        Setting("requester_pays", boolean, False, "Accept the charges of requester-pays buckets."),
        Setting(
            "verify_ssl",
            boolean,
            True,
            "Whether the store's certificate is verified.",
            ("S3_VERIFY_SSL",),
        ),
        Setting(
            "ca_file",
            parse.existing_path,
            None,
            "A PEM bundle of the CAs to trust. Unset is the profile's, `REQUESTS_CA_BUNDLE`, or "
            "the system's.",
            ("S3_CA_FILE", "AWS_CA_BUNDLE"),
        ),
        Setting(
            "ca_path",
            parse.existing_path,
            None,
            "A folder of CAs to trust, prepared with `openssl rehash`.",
            ("S3_CA_PATH",),
        ),
        Setting(
            "proxy",
            parse.url,
            None,
            "A proxy's URL. Unset follows `HTTPS_PROXY` or `HTTP_PROXY`, and `NO_PROXY`.",
        ),
        Setting(
            "encryption",
            choice("AES256", "aws:kms", "aws:kms:dsse"),
            None,
            "Server-side encryption of new objects: `AES256`, `aws:kms` or `aws:kms:dsse`. "
            "Unset is the bucket's default.",
        ),
        Setting("kms_key_id", parse.text, None, "The KMS key for new objects. Implies `aws:kms`."),
        Setting(
            "customer_key",
            parse.customer_key,
            None,
            "Your own 32-byte key, in Base64, for all objects read and written (SSE-C).",
        ),
        Setting(
            "retry_timeout",
            parse.seconds,
            300,
            "Seconds for which a request that keeps failing is repeated.",
        ),
        Setting(
            "max_attempts",
            integer(1, 1000),
            None,
            "Attempts at a request before it fails, in place of `retry_timeout`. Unset is the "
            "profile's, if it has one.",
            ("AWS_MAX_ATTEMPTS",),
        ),
        Setting(
            "connect_timeout",
            parse.seconds,
            5,
            "Seconds that one attempt to connect may take.",
            (("S3_CONNECT_TIMEOUT_MSEC", parse.milliseconds),),
        ),
        Setting(
            "stall_timeout",
            parse.seconds,
            10,
            "Seconds without a byte after which a request is retried. A listing gets three times "
            "as long, and a write six times.",
            (("S3_REQUEST_TIMEOUT_MSEC", parse.milliseconds),),
        ),
        Setting(
            "log_level",
            parse.log_level,
            "off",
            "What is printed to standard error: `off`, `retries` or `requests`.",
            ("AWS_LOG_LEVEL",),
        ),
    ],
)
