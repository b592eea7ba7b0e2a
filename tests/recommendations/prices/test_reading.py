import pytest

from monitoring.errors import InputError
from monitoring.kube.resources import GIB, MIB
from recommendations.prices import naming
from recommendations.prices.catalog import InstanceType
from recommendations.prices.reading import read_catalog

HEADER = "instance_type,vcpu,memory_mib,usd_per_hour"
SKYPILOT = """InstanceType,AcceleratorName,AcceleratorCount,vCPUs,MemoryGiB,Price,SpotPrice,Region,Arch
m5.large,,,2.0,8.0,0.1,0.03,us-east-1,x86_64
m5.large,,,2.0,8.0,0.1,0.05,us-east-1,x86_64
m5.large,,,2.0,8.0,0.12,,eu-west-1,x86_64
g5g.xlarge,T4g,1.0,4.0,8.0,0.4,,us-east-1,arm64
g6f.large,L4,0.125,2.0,8.0,0.2,,us-east-1,x86_64
p9.metal,B900,8.0,96.0,1024.0,,,us-east-1,x86_64
a2-highgpu-2g,,,24.0,170.0,1.5,0.5,us-central1,
a3-highgpu-8g,,,208.0,1872.0,9.0,3.0,us-central1,
,A100,2.0,,,6.0,2.0,us-central1,
"""


def read(text):
    return read_catalog(text.encode(), "prices.csv")


def test_four_columns_are_enough_and_the_name_tells_the_rest():
    catalog = read(f"{HEADER}\nt4g.large,2,8192,0.07\nm5.large,2,8192,0.1\n")

    assert catalog.types == (
        InstanceType("m5.large", 2000, 8 * GIB, 0.1),
        InstanceType("t4g.large", 2000, 8 * GIB, 0.07, arch="arm64", burstable=True),
    )


def test_a_spreadsheets_copy_reads_the_same():
    saved = "\ufeffPrices\r\nInstance Type;VCPU;Memory MiB;USD per hour;Burstable;allocatable_memory_mib\r\n"
    (instance,) = read(saved + "big;2;8192;0,25;TRUE;7000\r\n\r\nTotal;2;8192;0,25;;\r\n").types

    assert (instance.usd_per_hour, instance.burstable) == (0.25, True)
    assert instance.allocatable_memory_bytes == 7000 * MIB


def test_a_type_without_a_price_is_left_out_rather_than_free():
    catalog = read(f"{HEADER}\na,2,8192,\nb,2,8192,0\nc,2,8192,0.1\n")

    assert [instance.name for instance in catalog.types] == ["c"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("instance_type,vcpu\na,2", "lacks memory_mib, usd_per_hour"),
        (f"{HEADER}\na,2,8192,-1", "line 2: usd_per_hour '-1' is negative"),
        (f"{HEADER}\na,0,8192,1", "line 2: vcpu '0' must be above 0"),
        (f"{HEADER}\na,2,1e30,1", "memory_mib '1e30' is too large"),
        (f"{HEADER}\na,2,8192,1\nA,2,8192,2", "line 3: instance_type 'A' is listed twice"),
        (f"{HEADER},burstable\na,2,8192,1,maybe", "neither true nor false"),
        (f"{HEADER},arch\na,2,8192,1,intel", "arch 'intel' is not one of amd64"),
        (f"{HEADER}\na,2,8192,", "no instance type has a price"),
    ],
)
def test_a_bad_list_is_refused_with_the_cause(text, message):
    with pytest.raises(InputError, match=f"prices.csv.*{message}"):
        read(text)


def test_skypilots_zones_fold_into_regions_at_the_highest_price():
    catalog = read(SKYPILOT)

    assert sorted(catalog.in_region("us-east-1")) == ["g5g.xlarge", "m5.large"]
    assert catalog.find("m5.large", "us-east-1").spot_usd_per_hour == 0.05
    assert catalog.find("M5.LARGE", "eu-west-1").usd_per_hour == 0.12
    assert catalog.find("m5.large", "sa-east-1") is None


def test_a_total_row_under_a_skypilot_list_is_no_type():
    header = "InstanceType,vCPUs,MemoryGiB,Price\n"
    assert [found.name for found in read(f"{header}m5.large,2,8,0.1\nTotal,2,8,0.1\n").types] == ["m5.large"]
    with pytest.raises(InputError, match="no rows under the header"):
        read(header)


def test_a_google_gpu_machine_is_priced_with_its_cards_or_not_at_all():
    (machine,) = read(SKYPILOT).in_region("us-central1").values()

    assert (machine.name, machine.gpus, machine.gpu_model) == ("a2-highgpu-2g", 2, "a100")
    assert (machine.usd_per_hour, machine.spot_usd_per_hour) == (7.5, 2.5)


@pytest.mark.parametrize(
    ("name", "provider", "family", "arch", "burstable"),
    [
        ("g4dn.xlarge", "aws", "g4dn", "amd64", False),
        ("c7gn.metal", "aws", "c7gn", "arm64", False),
        ("trn1.2xlarge", "aws", "trn1", "amd64", False),
        ("t3a.micro", "aws", "t3a", "amd64", True),
        ("Standard_D4ps_v5", "azure", "dpsv5", "arm64", False),
        ("Standard_B2ms", "azure", "bms", "amd64", True),
        ("t2d-standard-4", "gce", "t2d", "amd64", False),
        ("t2a-standard-4", "gce", "t2a", "arm64", False),
        ("e2-medium", "gce", "e2", "amd64", True),
        ("rack-server", "", "rack", "amd64", False),
    ],
)
def test_what_a_name_says(name, provider, family, arch, burstable):
    readers = naming.provider_of, naming.family_of, naming.arch_of, naming.is_burstable
    assert [reader(name) for reader in readers] == [provider, family, arch, burstable]


@pytest.mark.parametrize(
    ("listed", "labelled", "same"),
    [
        ("t4", "Tesla-T4", True),
        ("a100", "NVIDIA-A100-SXM4-40GB", True),
        ("a100", "NVIDIA-A100-SXM4-80GB", False),
        ("l4", "NVIDIA-L40S", False),
        ("", "", False),
    ],
)
def test_gpu_names(listed, labelled, same):
    assert naming.same_gpu(listed, labelled) is same
