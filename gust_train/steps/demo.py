"""The whole job on a simulated printer, ending in a report that sets the prediction beside the truth."""

import shutil
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from gust_train.evaluation.intervals import INTERVAL, inside_shares
from gust_train.evaluation.score import components_of, score_cells
from gust_train.fitting.finetuning import finetune
from gust_train.fitting.job import Job
from gust_train.geometry.designs import generate_designs
from gust_train.geometry.files import write_cellset
from gust_train.mechanics.edges import match_edges
from gust_train.mechanics.properties import cell_properties
from gust_train.models.model import Model
from gust_train.outputs import check_output_folder, replacing_folder
from gust_train.platform.staging import through_s3
from gust_train.reports.uncertainty import Truth, UncertaintyPage
from gust_train.robust.uncertainty import Question, Uncertainty, uncertainties
from gust_train.steps.demo_prints import print_and_photograph
from gust_train.steps.quantification import write_results
from gust_train.steps.training import tracked_training
from gust_train.synthesis.simulation import synthesize

OUTPUT_KIND = "demo"
_PROCESS, _CELL_MM = "resin", 3.0
_PRINTED_DESIGNS, _BLOCKS, _NEW_DESIGNS, _TRUE_COPIES = 12, 3, 4, 256
_STEPS, _SAMPLES = 150, 1000


@through_s3(resumable=True)
def demo(out: Path, job: Job) -> UncertaintyPage:
    check_output_folder(out, OUTPUT_KIND)
    designs = replace(generate_designs(_PRINTED_DESIGNS + _NEW_DESIGNS, seed=job.seed), cell_mm=_CELL_MM)
    printed, new = (designs.select(part) for part in np.split(np.arange(len(designs.nominal)), [_PRINTED_DESIGNS]))
    truth = synthesize(new, _PROCESS, _TRUE_COPIES, seed=job.seed, block_size=1, device=job.device)
    question = Question(_SAMPLES, seed=job.seed)

    def compared(model: Model, index: int, result: Uncertainty) -> Truth:
        true = truth.cells_of(index)
        properties = cell_properties(match_edges(true, result.design))
        score = score_cells(model.sample(new.select(index), _TRUE_COPIES, seed=job.seed).fabricated, true)
        stated = np.quantile(components_of(result.calibrated), INTERVAL, axis=0)
        return Truth(true, properties, replace(score, inside=inside_shares(components_of(properties), stated)))

    with TemporaryDirectory() as scratch, tracked_training(out, replace(job, steps=job.steps or _STEPS)) as training:
        cells = print_and_photograph(printed, _PROCESS, _BLOCKS, Path(scratch), job)
        model = finetune(cells, printer="Simulated printer", resin="Simulated resin", job=training.job)
        page = UncertaintyPage(model, question)
        with replacing_folder(out, OUTPUT_KIND) as draft:
            training.save(model, draft / "model")
            for entry in Path(scratch).iterdir():
                shutil.move(entry, draft)
            for name, cellset in (("designs", new), ("truth", truth)):
                write_cellset(cellset, draft / f"{name}.npz")
            results = enumerate(uncertainties(model, new, question, job.progress))
            write_results(draft, page, ((result, compared(model, index, result)) for index, result in results))
    return page
