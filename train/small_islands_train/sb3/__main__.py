from small_islands_train.script import main

main(default="sb3")
