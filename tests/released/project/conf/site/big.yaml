# @package _global_
seed: 7
