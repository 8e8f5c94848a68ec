from crowdqa_spark.cli import main

main()
