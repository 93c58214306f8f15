from appliance.documents.splitting.models import SplitModels, describe_cut
from appliance.documents.splitting.outline import draw_outline
from appliance.scoring import read_weights
from export.training.splitting.training import train_splitting
from tests.support.mail import LETTER, STATEMENT
from tests.support.typed_pages import typed


def test_generated_documents_alone_teach_kinds_and_cuts(tmp_path):
    train_splitting(out=tmp_path, generated=108)
    models = SplitModels.unpack(read_weights(tmp_path / "splitting.npz"))
    letter, statement = (models.judge(draw_outline(typed(text))) for text in (LETTER, STATEMENT))
    assert max(letter.belief, key=letter.belief.get) == "letter"
    assert models.cut.probability(describe_cut(statement, statement, letter, None)) > 0.5
