# Model-written. <> is a term, [these words] judge it, and {these words} judge without a term.
# (a|b) is a choice, and a name in capitals is a choice among `words`.
words:
  THE: [the, the, the, the, their, our, my]
  WAS: [was, was, is, is, were, are]
  WASNT: [wasn't, isn't, was not, is not, weren't, aren't, was never, was hardly]
  VERY: ["", "", "", very, really, so, quite, pretty, extremely]
  GOOD: [good, great, excellent, nice, pleasant, helpful, reliable, impressive, comfortable, clean,
    friendly, fast, quick, quiet, fresh, smooth, decent, lovely, superb, perfect, affordable, useful,
    sturdy, accurate, spacious, polite, enjoyable, convenient, kind, attentive, warm, clear, solid,
    fantastic, brilliant, wonderful, spotless, generous, responsive, tasty, fair, easy to use]
  BAD: [bad, terrible, awful, poor, slow, dirty, rude, noisy, expensive, overpriced, disappointing,
    confusing, uncomfortable, unreliable, useless, flimsy, broken, cramped, late, stale, annoying,
    complicated, dreadful, pricey, crowded, unhelpful, buggy, bland, shabby, chaotic, weak, worn,
    horrible, mediocre, filthy, sluggish, clunky, loud, difficult, greasy, boring, outdated]
  BETTER: [better, much better, far better, nicer, faster, cheaper, cleaner, friendlier,
    more reliable, more comfortable, way better, superior]
  WORSE: [worse, much worse, far worse, slower, more expensive, dirtier, less reliable, noisier]
  GOODTHING: [a joy, a breeze, a delight, a dream, a pleasure, a bargain, a treat, a lifesaver,
    a steal, a highlight, a gem, a game changer]
  BADTHING: [a joke, a mess, a disaster, a letdown, a hassle, a rip-off, a pain, a shambles,
    a nightmare, an ordeal, a problem, an issue, a disappointment, a struggle, a headache, a scam]
  ELSEWHERE: [elsewhere, anywhere else, at other places, down the road, across the street,
    with their competitors, on other brands, at the other branch, on my old one, at home,
    in the old version, with any other company, at the shop around the corner, last time]
  RIVAL: [the competition, their rivals, my old one, any other brand, the last one, most others,
    what I had before, anywhere else, the place down the street, I expected, I had hoped]
  LONG: [three weeks, a month, two hours, ten days, a year, several calls, five emails, four months]
  WHO: [I, I, we]
frames:
  alone: ["1(.|.|.|!|)", "1(.|!)", "(honestly|to be fair|overall|I have to say|well), 1."]
  alike: ["1 and 2.", "1, 2.", "1, and 2.", "1; 2.", "1, plus 2."]
  opposed: ["1 but 2.", "1, but 2.", "1, 2.", "(although|while|even though|though) 1, 2.",
    "1, (though|although|yet|whereas|while|however) 2.", "1; 2(, though|, however|).", "1 and 2."]
clauses:
  positive:
    - THE <> WAS [VERY GOOD]
    - THE <> WAS [VERY GOOD]
    - THE <> WAS [VERY GOOD]
    - "[GOOD] <>"
    - "[GOOD] <>"
    - <> [GOOD]
    - (THE|) <> WAS [GOODTHING]
    - THE <> [WASNT (|too|that|at all|overly) BAD]
    - THE <> [WASNT (|too|that|at all|overly) BAD]
    - THE <> [WASNT BAD] (at all|in the least|this time|for once)
    - THE <> [WASNT BADTHING]
    - THE <> WAS [(far from|anything but|by no means|not half|not as) BAD]
    - THE <> [(never|rarely|hardly ever|seldom) (fails|disappoints|breaks|lets me down|lags|gets old)]
    - THE <> [(didn't|did not|doesn't|does not|won't) (disappoint|let us down|fail|break|bother me|take long)]
    - THE <> (has|have) [never (failed|let me down|given me trouble|been better|been BAD)]
    - THE <> [(couldn't|could not|can't|could hardly) (be|have been) (any|) (better|nicer|easier|more GOOD)]
    - THE <> [(can't|cannot) be (beaten|beat|faulted|topped)]
    - THE <> WAS [(second to none|nothing short of GOOD|to die for|hard to beat|worth every penny)]
    - WHO [(can't|couldn't|cannot) (fault|complain about|get enough of|say enough good things about)] THE <>
    - WHO [(couldn't|could not) (be|have been) (happier|more pleased|more satisfied)] with THE <>
    - WHO [(couldn't|could not) have (asked|hoped|wished) for (a|) better] <>
    - (WHO (had|have)|there were|) [(no|zero) (complaints|problems|issues|trouble)] (with|about) THE <>
    - WHO [never had (a problem|an issue|any trouble|a bad experience)] with THE <>
    - (there is|there was|) [nothing (wrong with|bad to say about|to dislike about)] THE <>
    - WHO [(didn't|don't|do not) (regret|mind)] THE <>
    - WHO [(wasn't|weren't|was not) (disappointed|let down)] (by|with) THE <>
    - WHO [(liked|loved|enjoyed|love|recommend|appreciated)] THE <>
    - WHO('ve| have) [never (had|seen) (a|) better] <>
    - WHO (didn't|did not) expect THE <> to be (so|this) [GOOD]
    - WHO (expected|thought|feared) THE <> (would be|might be) BAD, but it was [VERY GOOD]
    - THE <> [(exceeded|beat|surpassed|lived up to) (my|our|all) expectations]
    - THE <> (here|) WAS [BETTER] than RIVAL
    - THE <> [(beats|outshines|blows away)] RIVAL
    - THE <> WAS [WORSE] ELSEWHERE
    - you [won't find (a|) better] <> anywhere
    - (nobody|no one|no other place) [(has|does|offers) (a|) better] <>
    - THE <> (used to be|was once) BAD, but now it's [VERY GOOD]
    - THE <> (is|are) [no longer (BAD|BADTHING)]
    - THE <> has [(improved|got better|come a long way)]
    - they (finally|have) [(fixed|improved|sorted out)] THE <>
    - (it|this|everything|) {(works well|works perfectly|never crashes|just works|does the job)}
    - (it was|it's|) {VERY GOOD}
    - "{(not BAD at all|worth every penny|worth it|would buy again|will be back|no complaints)}"
    - "{(highly recommended|couldn't be happier|can't complain|arrived on time|no regrets)}"
  negative:
    - THE <> WAS [VERY BAD]
    - THE <> WAS [VERY BAD]
    - THE <> WAS [(too|far too|a bit|rather) (BAD|small|cold|long|high|short|hard|tight)]
    - "[BAD] <>"
    - "[BAD] <>"
    - <> [BAD]
    - (THE|) <> WAS [BADTHING]
    - THE <> [WASNT (|very|that|exactly|particularly) GOOD]
    - THE <> [WASNT (|very|that|exactly|particularly) GOOD]
    - THE <> [WASNT (GOOD enough|worth it|worth the money|the best|up to scratch|as described)]
    - THE <> WAS [(far from|anything but|less than|nowhere near|by no means) GOOD]
    - THE <> WAS [(nothing special|nothing to write home about|below par|not what I expected)]
    - THE <> [(never|rarely|hardly|barely|no longer) (works|worked|loads|arrived|came|helps|lasts)]
    - THE <> [(didn't|doesn't|does not|won't|would not) (work|help|last|impress me|load|fit|arrive)]
    - THE <> [(keeps|kept) (breaking|freezing|failing|dropping|leaking|going up|cutting out)]
    - THE <> [(could|should) (be|have been) (better|a lot better|cleaner|faster|more GOOD)]
    - THE <> [(couldn't|could not) (be|have been) (any|) (worse|slower|more BAD|less GOOD)]
    - THE <> [(leaves|left) (a lot|much|something) to be desired]
    - THE <> [(needs|could use) (work|improvement|some attention|an update|fixing)]
    - THE <> [(fell short|let us down|took forever|took ages|failed to impress|ruined it)]
    - WHO [(didn't|did not|don't|never|can't say I) (like|enjoy|love|care for|trust|recommend)] THE <>
    - WHO [(wasn't|was not|weren't|am not) (impressed|happy|pleased|satisfied|thrilled)] with THE <>
    - WHO [(can't|cannot|wouldn't|couldn't) (recommend|stand|rely on|get used to)] THE <>
    - WHO [(hated|disliked|regret|struggled with|gave up on)] THE <>
    - WHO (had|) [(expected|hoped for) (more|better|a lot more|much more)] (from|of) THE <>
    - WHO [(wish|wished)] THE <> (was|were|had been) (BETTER|GOOD)
    - WHO (expected|hoped|was told) THE <> (would be|was) GOOD, but it [(wasn't|was not|was BAD)]
    - WHO('ve| have) [(had|seen) (much|far|) better] <> (ELSEWHERE|)
    - WHO('ve| have) [never (had|seen) (a|) worse] <>
    - (you can get|you'll find|there is) [BETTER] <> ELSEWHERE
    - THE <> WAS [BETTER ELSEWHERE]
    - THE <> WAS [BETTER ELSEWHERE]
    - (other places|their competitors|cheaper brands|other apps) [(have|offer) (a|) BETTER] <>
    - THE <> (here|) WAS [WORSE] than RIVAL
    - THE <> [WASNT as GOOD] as (RIVAL|before|it used to be|advertised)
    - THE <> [(doesn't|can't) (compare to|match|compete with)] RIVAL
    - THE <> [used to be (GOOD|BETTER|so GOOD)]
    - THE <> [(was once GOOD|was supposed to be GOOD|is no longer GOOD)]
    - WHO [used to (love|like|enjoy)] THE <>
    - THE <> has [(gone downhill|got worse|seen better days|declined)]
    - (there was|we got|there is|still|) [no] <> (at all|whatsoever|after LONG|for LONG|)
    - (WHO am|WHO are|) [still waiting] for THE <> (after LONG|)
    - WHO [(never|still haven't) (got|received|saw)] THE <>
    - WHO [waited LONG] for THE <>
    - "[(don't bother with|avoid|skip|forget about|so much for|good luck with)] THE <>"
    - (it|this|) {(keeps|kept) (freezing|breaking|failing|logging me out|disconnecting|restarting)}
    - (it was|it's|) {(too|way too|far too|very) (BAD|small|big|heavy|tight)}
    - (it|this|) {(stopped working|doesn't work|won't open|fell apart|broke|never arrived)} (after LONG|)
    - "{(not worth it|never again|waste of money|would not recommend|won't be back|not GOOD)}"
