"""An Airflow DAG for the nightly job. Needs the Apache Spark provider, and a `spark_default` connection."""

from datetime import UTC, datetime

from airflow import DAG
from airflow.providers.apache.spark.operators.spark_submit import SparkSubmitOperator

HOME = "/opt/crowdqa-spark"

with DAG("crowdqa", schedule="0 2 * * *", start_date=datetime(2027, 1, 1, tzinfo=UTC), catchup=False):
    SparkSubmitOperator(
        task_id="nightly",
        application=f"{HOME}/jobs/nightly.py",
        py_files=f"{HOME}/dist/crowdqa_spark.zip",
        application_args=[
            *("--answers", "hdfs:///quiz/answers", "--questions", "hdfs:///quiz/questions"),
            *("--out", "hdfs:///quiz-results", "--config", f"{HOME}/conf/nightly.toml"),
            *("--as-of", "{{ macros.ds_add(data_interval_end | ds, -1) }}"),
        ],
        # A run that failed or was killed can simply be run again.
        retries=2,
    )
