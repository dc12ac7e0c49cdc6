from corpus.project.cli import main

main()
