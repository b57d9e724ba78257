# Free-energy against reward-only agents: figure 2 of Cullen et al. (2018)
#
# The groups differ only in whether the information that an action would give counts towards its
# value. The measure `learned` is 0 for a flat B and 1 for the true one.

seed: 1
agents: 50

task: {type: doom, positions: 3, episodes: 128, true_transitions: true}
agent: {depth: 2, alpha: 4}

groups:
  free energy: {epistemic: true}
  reward only: {epistemic: false}

learned_after: [4, 16, 64, 128]         # the first agent's B after these episodes

figures:
  columns: 3
  labels: {"b: left": move left, "b: right": move right, "b: fire": fire}
  panels:
    - {panel: learned, height: 3}
    - {panel: one_agent, height: 0.75}
    - {panel: reward, title: Mean of all runs, height: 0.75}
    - {panel: course, measure: learned, y_label: True B learned, title: Mean of all runs, height: 0.75}
