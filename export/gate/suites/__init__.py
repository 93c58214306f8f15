"""How each kind of model is put to work, for calibration and for the gate.

A suite calls the appliance's own recognisers, so the models get what they will get on the box.
"""
