import pytest

from thoughtbox_reasoning.prose import RivalIndex, read


@pytest.mark.parametrize(
    ("pair", "rule"),
    [
        ("The heater draws 2 kW | The heater is 3 kW", "amount"),
        ("The lexer has an alphabet of 90 symbols | The lexer's alphabet size is 128", "amount"),
        (
            "The agent polls the registry every 10 s | The poll interval for the registry is 2 minutes",
            "amount",
        ),
        ("The autoscaler targets 50% memory | The memory target of the autoscaler is 70%", "amount"),
        ("The tagger's vocab is 8000 | The tagger's vocabulary is 9000", "amount"),
        ("Invoices are sent weekly | Invoices are sent every 3 days", "amount"),
        ("The sampler temperature is 0.2 | The sampler is run at temperature 0.9", "amount"),
        ("The dump is compressed with gzip | The compression codec of the dump is zstd", "choice"),
        ("The asset bucket lives in us-east-1 | The asset bucket's region is eu-west-1", "choice"),
    ],
)
def test_a_spare_word_hides_no_clash(verdict, pair, rule):
    assert verdict(pair) == rule


@pytest.mark.parametrize(
    "pair",
    [
        "The timeout is 30 s | The read timeout is 5 s",
        "The backup takes 5 minutes | The backup retention is 30 days",
        "The backup takes 5 minutes | The backup expires after 30 days",
        "The suite has 400 tests | The suite skips 3 tests",
        "The database is 50 GB | The database backup takes up 3 GB",
        "The cluster has 5 nodes | The cluster lost 2 nodes",
        "The job reads 5 files | The job writes 3 files",
        "The job reads 5 files | The job has 3 files",
        "The cache TTL is 5 minutes | The cache warms in 2 minutes",
        "The API latency is 200 ms | The API timeout is 30 s",
        "The token expires after 1 hour | The token is refreshed every 5 minutes",
        "The job runs every 5 minutes | The job takes 30 seconds",
        "The job runs every 5 minutes | The job runtime is 30 seconds",
        "The job runs daily | The job takes 2 hours",
        "The pod requests 2 GB of memory | The pod uses 1 GB of memory",
        "The pod has 2 GB of memory | The pod has 20 GB of disk",
        "The pod has 2 GB of memory | The pod writes 20 GB",
        "The table has 12 columns | The table has 400 rows",
        "The table has 12 columns | The table holds 4000 rows",
        "The repo has 12 branches | The repo has 400 files",
        "The team has 5 engineers | The team hired 2 engineers",
        "The team has 5 engineers | The team needs 8 engineers",
        "The budget is $5000 | We spent $3000 of the budget",
        "The server has 64 GB of RAM | The server requires 8 GB of RAM",
        "The session store is Redis | Sessions are backed up to S3",
        "The billing owner is Alice | Billing is written in Go",
        "The model has 12 layers | The model is trained for 3 epochs",
        "The model has 12 layers | The model uses 8 heads",
        "The model accuracy is 91% | The model recall is 80%",
        "The disk is 80% full | The disk is 5% fragmented",
        "The meeting starts at 10:00 | The meeting ends at 11:00",
        "The image width is 200 px | The image height is 100 px",
        "The queue has 5 consumers | The queue holds 900 messages",
        "The release is on 3 May | The release was announced on 1 April",
        "The service listens on port 80 | The service has 3 replicas",
        "The upload limit is 10 MB | The upload is 3 MB",
        "The invoice is $400 | The invoice includes $40 of tax",
        "The default database number is 0 | The default server port is 6379",
        "Shard 4 is down | Shard 5 went down",
        "The worker count is 8 | Worker 3 crashed",
        "The worker count is 8 | Worker 3 is restarting",
        "There are 8 workers | Worker 3 runs",
        "The pool size is 10 | Pool 2 is used",
        "The cluster has 5 nodes | Node 3 is in the cluster",
        "The log format is JSON | The log is served as HTML",
        "The build takes 5 minutes | The build waits 2 minutes",
        "The build takes 5 minutes | The build was 2 minutes late",
        "The file is 2 MB | The file is split into 100 KB chunks",
    ],
)
def test_a_word_that_narrows_or_contrasts_keeps_claims_apart(verdict, pair):
    assert verdict(pair) is None


def test_a_near_clash_is_on_the_topic_that_both_share():
    index = RivalIndex()
    index.add(read("The attic heater draws 2 kW"))
    (clash,) = index.rivals(read("The attic heater is 3 kW"))
    assert clash.topic == "amount: attic heater"
