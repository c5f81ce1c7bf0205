# English wordings that reviews use for the same thing. The list is model-written.
# Each line is one meaning. Word forms need no entry: "delays" and "delayed" are one word.

# Words that do not change what is said.
fillers: >
  a, an, the, it, its, this, that, i, we, they, my, our, their, is, are, was, were, be, been, being,
  am, do, does, did, has, have, had, will, would, can, could, wo, ca, s, to, of, and, get, got,
  very, so, too, really, quite, extremely, rather, pretty, fairly, absolutely, totally, completely,
  utterly, incredibly, super, truly, highly, somewhat, slightly, bit, just, simply, particularly,
  especially, exceptionally, ridiculously, unbelievably, generally, always, also, even, still, such,
  most, keeps, kept, feel, feels, felt, seem, seems, seemed

# Meanings that say nothing without their term: "poor" is no reason, but "poor signal" is.
needing_a_term:
  - >
    bad, poor, terrible, awful, horrible, dreadful, appalling, abysmal, atrocious, lousy, rubbish,
    worst, worse, pathetic, shocking, horrendous, horrid, dire, dismal, disgraceful, disgrace, sucks,
    crap, garbage, trash, unacceptable, disappointing, substandard, subpar, joke, nightmare,
    disaster, not good, not great, not nice, not like, not happy, not impressed, hate, dislike
  - >
    good, great, excellent, nice, fantastic, wonderful, amazing, awesome, superb, brilliant,
    outstanding, perfect, best, love, like, enjoy, fabulous, terrific, exceptional, impressive,
    pleasant, lovely, well, happy, satisfied, top notch, first rate
  - okay, ok, fine, average, decent, adequate, acceptable, alright, not bad, reasonable
  - mediocre, nothing special, underwhelming, unimpressive, meh
  - not, no, none, zero, without, lack, missing, absent, non existent, nonexistent
  - little, not much, not enough, insufficient, inadequate, limited, minimal, few
  - problem, issue, trouble
  - high, steep
  - low
  - long, lengthy, endless
  - short
  - small, tiny, miniscule, minuscule
  - big, large, huge, enormous, massive
  - better, improved
  - plenty, lots, ample, generous

others:
  - rude, impolite, discourteous, disrespectful, not polite, not courteous
  - unfriendly, not friendly, surly, grumpy, unwelcoming, hostile
  - unhelpful, not helpful
  - indifferent, uninterested, disinterested, uncaring, not care, not interested, inattentive
  - unprofessional, not professional, incompetent
  - friendly, welcoming, cheerful
  - polite, courteous, respectful
  - attentive, caring
  - expensive, overpriced, over priced, pricey, pricy, costly, exorbitant, extortionate, not cheap
  - affordable, inexpensive, not expensive, economical
  - not worth, not worth money, not worth price, waste money, rip off, ripoff
  - scam, fraud, cheating, scammer, cheater
  - cramped, tight, narrow, squashed, squeezed, crammed, not spacious
  - spacious, roomy
  - crowded, overcrowded, packed, busy
  - uncomfortable, not comfortable
  - comfortable, comfy
  - dirty, filthy, grubby, unclean, not clean, grimy, unhygienic
  - clean, spotless, immaculate
  - smelly, stinks, stank, smell bad, bad smell
  - old, dated, outdated, ancient, antiquated, old fashioned, aged
  - worn, worn out, shabby, tatty, run down, tired, scruffy
  - broken, broke, not work, stopped working, faulty, defective, out order, malfunction
  - flimsy, fragile, cheaply made, not sturdy
  - sturdy, durable, well made, robust
  - slow, sluggish, laggy, lags, took forever, took ages, not fast
  - fast, quick, speedy, prompt, swift, rapid
  - late, delayed, not on time
  - on time, punctual, timely
  - cancelled, canceled
  - chaotic, chaos, disorganised, disorganized, shambles, shambolic, mess, unorganised, unorganized
  - confusing, unclear, not clear
  - difficult, not easy, complicated
  - easy, simple, straightforward, effortless
  - noisy, loud, not quiet
  - quiet, peaceful, silent
  - tasteless, bland, flavourless, flavorless, not tasty, no taste, no flavour, no flavor
  - inedible, not edible, uneatable
  - disgusting, gross, revolting, vile, nasty
  - delicious, tasty, yummy, flavourful, flavorful
  - stale, not fresh
  - unreliable, not reliable
  - reliable, dependable
  - unsafe, not safe, dangerous
  - useless, pointless, worthless, not useful
  - annoying, irritating, frustrating
  - beautiful, gorgeous, stunning
