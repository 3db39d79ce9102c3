package build

var PlanStaged = planStaged
