# A simple against a complex model of the world: figure 4 of Cullen et al. (2018)
#
# The paper likens 6 states to older players and 10 to younger. To run the same analysis on people,
# put the groups in the comment in the agents' place; docs/cullen.md describes the files.

seed: 1
agents: 50

task: {type: doom, episodes: 128}
agent: {depth: 2, alpha: 4}

groups:
  6 states: {positions: 3}
  10 states: {positions: 5}
  # older: {recordings: {events: recordings/, participants: ages.tsv, select: {age: [50, 120]}}}
  # younger: {recordings: {events: recordings/, participants: ages.tsv, select: {age: [0, 49]}}}

statistics:
  periods:                    # each agent's mean in each, and their mixed ANOVA
    tics: {early 1: [2, 5], early 2: [6, 10], late 1: [31, 35], late 2: [36, 40]}

figures:
  panels: [tics, periods]
