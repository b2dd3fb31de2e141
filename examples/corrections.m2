S My brother have two dogs .
A 2 3|||R:VERB:SVA|||has|||REQUIRED|||-NONE-|||0

S She go to work by bike .
A 1 2|||R:VERB:SVA|||goes|||REQUIRED|||-NONE-|||0

S We discussed about the plan for an hour .
A 2 3|||U:PREP||||||REQUIRED|||-NONE-|||0

S I bought new phone last week .
A 2 2|||M:DET|||a|||REQUIRED|||-NONE-|||0

S He is teacher at our school .
A 2 2|||M:DET|||a|||REQUIRED|||-NONE-|||0

S The children was very tired .
A 2 3|||R:VERB:SVA|||were|||REQUIRED|||-NONE-|||0

S It depends of the weather .
A 2 3|||R:PREP|||on|||REQUIRED|||-NONE-|||0

S Thank you for the informations .
A 4 5|||R:NOUN:INFL|||information|||REQUIRED|||-NONE-|||0

S This road is more shorter than that one .
A 3 4|||U:ADV||||||REQUIRED|||-NONE-|||0

S I did not recieve your letter .
A 3 4|||R:SPELL|||receive|||REQUIRED|||-NONE-|||0

S Yesterday i met an old friend .
A 1 2|||R:ORTH|||I|||REQUIRED|||-NONE-|||0

S The train leaves at noon .
A -1 -1|||noop|||-NONE-|||REQUIRED|||-NONE-|||0
