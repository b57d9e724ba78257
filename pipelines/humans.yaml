# Agents against other players, episode by episode: figure 3 of Cullen et al. (2018)
#
# No human data come with evoke, so the other players here are two scripts. To compare the agents
# with people, put the group in the comment in their place; docs/cullen.md describes the files.

seed: 1
agents: 50

task: {type: doom, positions: 3, episodes: 64}
agent: {depth: 2, alpha: 4}

groups:
  free-energy agents: {}
  optimal script: {player: optimal}
  random script: {player: random}
  # people: {recordings: {events: recordings/, participants: participants.tsv}}

statistics:
  periods:
    tics: {before: [1, 11], after: [12, 64]}    # the paper's agents match people from 12 on

figures:
  columns: 1
  panels:
    - {panel: tics, height: 0.8, x_range: [0, 65]}
    - {panel: significance, measure: tics, height: 0.55, x_range: [0, 65]}
