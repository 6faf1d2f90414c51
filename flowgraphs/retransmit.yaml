# Stop-and-wait retransmission over white noise, as a loop of blocks. The throughput is the share
# of the transmissions that pass their check.
params: {profile: block-1, ebn0: 3.1, frames: 1000, seed: 0}
clock: simulated
blocks:
  source:   {type: bit_source, profile: $profile, frames: $frames, seed: $seed}
  sender:   {type: arq_sender}
  outer:    {type: rs_encoder}
  inner:    {type: sparc_encoder}
  channel:  {type: awgn, ebn0_db: $ebn0, seed: $seed}
  soft:     {type: soft_decoder}
  correct:  {type: rs_decoder}
  link:     {type: crc_sink}
  receiver: {type: arq_receiver}
  ber:      {type: ber_sink}
connect:
  - source >> sender >> outer >> inner >> channel >> soft >> correct >> receiver >> ber
  - receiver.acks >> sender.acks
  - correct >> link
  - source >> ber.reference
