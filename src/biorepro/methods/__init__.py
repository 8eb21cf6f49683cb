"""The papers' classifiers, as scikit-learn estimators."""

lazy from biorepro.methods.auto._auto import AutoClassifier
lazy from biorepro.methods.core._base import class_probabilities, classes_and_probabilities
lazy from biorepro.methods.core._columns import Columns, Encoded, input_for
lazy from biorepro.methods.core._contract import LabeledFolds, final_step, fit_with, uses_unlabeled
lazy from biorepro.methods.core._sharing import shared_fits
lazy from biorepro.methods.panel._panel import PanelClassifier
lazy from biorepro.methods.papers._one_pass import OnePassKNNClassifier
lazy from biorepro.methods.papers._two_stage import TwoStageClassifier
lazy from biorepro.methods.self_labelled._co_bagging import CoBaggingClassifier
lazy from biorepro.methods.self_labelled._co_forest import CoForestClassifier
lazy from biorepro.methods.self_labelled._co_training import CoTrainingClassifier
lazy from biorepro.methods.self_labelled._democratic_co import DemocraticCoClassifier
lazy from biorepro.methods.self_labelled._enssl import EnSSLClassifier
lazy from biorepro.methods.self_labelled._self_training import SelfTrainingClassifier
lazy from biorepro.methods.self_labelled._tri_training import TriTrainingClassifier
lazy from biorepro.methods.weka._bayes_net import BayesNetClassifier
lazy from biorepro.methods.weka._cfs import CFSSelector
lazy from biorepro.methods.weka._knn import KNNClassifier
lazy from biorepro.methods.weka._naive_bayes import NaiveBayesClassifier
lazy from biorepro.methods.weka._rbf_network import RBFNetworkClassifier
lazy from biorepro.methods.weka._smo import SMOClassifier
lazy from biorepro.methods.weka._standard import (
    ComplementNBClassifier,
    LogisticClassifier,
    MultilayerPerceptronClassifier,
    MultinomialNBClassifier,
    RandomForestClassifier,
)
lazy from biorepro.methods.weka._voted_perceptron import VotedPerceptronClassifier
lazy from biorepro.methods.weka.trees._c45 import C45Classifier
lazy from biorepro.methods.weka.trees._one_r import OneRClassifier
lazy from biorepro.methods.weka.trees._stump import DecisionStumpClassifier

__all__ = [
    "AutoClassifier",
    "BayesNetClassifier",
    "C45Classifier",
    "CFSSelector",
    "CoBaggingClassifier",
    "CoForestClassifier",
    "CoTrainingClassifier",
    "Columns",
    "ComplementNBClassifier",
    "DecisionStumpClassifier",
    "DemocraticCoClassifier",
    "EnSSLClassifier",
    "Encoded",
    "KNNClassifier",
    "LabeledFolds",
    "LogisticClassifier",
    "MultilayerPerceptronClassifier",
    "MultinomialNBClassifier",
    "NaiveBayesClassifier",
    "OnePassKNNClassifier",
    "OneRClassifier",
    "PanelClassifier",
    "RBFNetworkClassifier",
    "RandomForestClassifier",
    "SMOClassifier",
    "SelfTrainingClassifier",
    "TriTrainingClassifier",
    "TwoStageClassifier",
    "VotedPerceptronClassifier",
    "class_probabilities",
    "classes_and_probabilities",
    "final_step",
    "fit_with",
    "input_for",
    "shared_fits",
    "uses_unlabeled",
]
