from rmem_graph.cli import main

main()
