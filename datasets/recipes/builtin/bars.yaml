version: 1
description: B-scans of slabs, 0.6 m long, for finding bars. A quarter of the slabs have none.
count: 100
split: {train: 8, validation: 1, test: 1}

variables:
  frequency: {log_uniform: [1 GHz, 1.6 GHz]}
  spacing: {uniform: [14 cm, 36 cm]}
  bar_x: {uniform: [= -spacing, 0]}

ground:
  - material: {permittivity: {uniform: [4.5, 9]}, conductivity: {log_uniform: [5 mS/m, 60 mS/m]}}
    thickness: {uniform: [17 cm, 30 cm]}
    texture: {strength: {uniform: [4%, 14%]}, size: 2 cm}
  - material: {choice: [air, dry_sand]}
antenna: {waveform: ricker, frequency: = frequency, offset: {uniform: [4 cm, 8 cm]}, height: 5 mm}
survey: {kind: line, step: 12.5 mm, traces: 48}
record: {window: 6 ns, samples: 128, point_source: true}
grid: {accuracy: draft}
instrument:
  noise: {log_uniform: [0.1%, 0.8%]}
  noise_band: [= frequency / 10, = 3 * frequency]
  gain_jitter: {uniform: [0, 1%]}
  time_jitter: {uniform: [0, 4 ps]}
  ringing: {strength: {uniform: [0, 35%]}, frequency: = 0.8 * frequency, decay: = 1.5 / frequency}

classes:
  plain:
  reinforced:
    weight: 3
    targets:
      - {kind: rebar_row, x: = bar_x, cover: {uniform: [3 cm, 12 cm]}, spacing: = spacing,
         diameter: {choice: [10 mm, 12 mm, 16 mm, 20 mm]}, count: = ceil((60 cm - bar_x) / spacing) + 1}

labels: {depth: 20 cm, step: 2.5 mm, objects: 8}
