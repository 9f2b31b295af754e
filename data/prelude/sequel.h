// The main file of a parse that several units share. Here it goes on with one of them.
#pragma vramscope_sequel
